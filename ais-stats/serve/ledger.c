#include "serve/ledger.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/words.h>

#include "clock.h"
#include "serve/books.h"

#define OVERFLOW_LABEL "(other)"

/* Prometheus has long forgotten a series that has been gone for this long. */
#define IDLE_BEFORE_REUSE_NS (3600 * SECOND_NS)

struct account {
    char label[128];
    uint64_t seen_ns;
    int64_t balances[MAX_SERIES];
    int64_t shown[MAX_SERIES]; /* a counter's balance dips if a segment becomes unreadable */
};

struct page {
    struct account *accounts; /* with room for one more than the limit, for the overflow */
    size_t count;
};

struct ledger {
    struct ais_profile *before; /* the processes that were running at the last update */
    struct page pages[];        /* one for each book */
};

struct ledger *ledger_new(void)
{
    struct ledger *ledger = calloc(1, sizeof(*ledger) + book_count * sizeof(struct page));

    for (size_t i = 0; ledger && i < book_count; i++) {
        ledger->pages[i].accounts = calloc(books[i].max_labels + 1, sizeof(struct account));
        if (!ledger->pages[i].accounts) {
            ledger_free(ledger);
            return NULL;
        }
    }
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    for (size_t i = 0; ledger && i < book_count; i++)
        free(ledger->pages[i].accounts);
    if (ledger)
        ais_profile_free(ledger->before);
    free(ledger);
}

static struct account *account_for(const struct book *book, struct page *page, const char *name)
{
    struct account *idlest = page->accounts, opened = {.seen_ns = now_ns()};

    ais_printable(opened.label, sizeof(opened.label), *name ? name : "(unknown)", 0);
    for (struct account *account = page->accounts; account < page->accounts + page->count;
         account++) {
        if (strcmp(account->label, opened.label) == 0) {
            account->seen_ns = opened.seen_ns;
            return account;
        }
        idlest = account->seen_ns < idlest->seen_ns ? account : idlest;
    }
    struct account *account = &page->accounts[book->max_labels];
    if (page->count < book->max_labels) {
        account = &page->accounts[page->count++];
    } else if (idlest != account && opened.seen_ns - idlest->seen_ns > IDLE_BEFORE_REUSE_NS) {
        account = idlest;
    } else {
        page->count = book->max_labels + 1;
        snprintf(account->label, sizeof(account->label), OVERFLOW_LABEL);
        account->seen_ns = opened.seen_ns;
        return account;
    }
    *account = opened;
    return account;
}

static bool is_counter(const struct series *series)
{
    return series->kind == COUNTER || series->kind == SECONDS_COUNTER;
}

static int64_t value_of(const struct series *series, const void *row)
{
    uint64_t value = 1;

    if (series->kind != ROW_GAUGE)
        memcpy(&value, (const char *)row + series->field, sizeof(value));
    return value > INT64_MAX ? 0 : (int64_t)value;
}

enum entry_kind {
    RUNNING_NOW,
    ENDED_SINCE,
    RUNNING_BEFORE, /* and so counted already */
};

static void enter_row(const struct book *book, struct account *account, const void *row,
                      enum entry_kind kind)
{
    for (size_t i = 0; i < MAX_SERIES && book->series[i].metric; i++) {
        const struct series *series = &book->series[i];
        int64_t value = value_of(series, row), *balance = &account->balances[i];

        if (is_counter(series))
            __builtin_add_overflow(*balance, kind == RUNNING_BEFORE ? -value : value, balance);
        else if (kind == RUNNING_NOW && series->kind != LONGEST_GAUGE)
            __builtin_add_overflow(*balance, value, balance);
        else if (kind == RUNNING_NOW && value > *balance)
            *balance = value;
    }
}

static const void *same_process(const struct ais_profile *profile, const struct ais_process *like)
{
    for (ais_id id = 1; profile && id <= ais_profile_count(profile, AIS_PROCESSES); id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        if (process->key == like->key)
            return process;
    }
    return NULL;
}

/* An exec changes a process's label, so its earlier counts are taken off under the new one. */
static void enter_table(struct ledger *ledger, size_t index, const struct ais_profile *profile,
                        enum entry_kind kind)
{
    const struct book *book = &books[index];
    bool by_process = book->table == AIS_PROCESSES;

    if (!profile || (by_process && kind == RUNNING_BEFORE))
        return;
    for (ais_id id = 1; id <= ais_profile_count(profile, book->table); id++) {
        const void *row = ais_profile_row(profile, book->table, id);
        const void *before = by_process ? same_process(ledger->before, row) : NULL;
        struct account *account =
            account_for(book, &ledger->pages[index], book->label_of(profile, row));

        enter_row(book, account, row, kind);
        if (before)
            enter_row(book, account, before, RUNNING_BEFORE);
    }
}

static void settle(const struct book *book, struct page *page)
{
    for (struct account *account = page->accounts; account < page->accounts + page->count;
         account++) {
        for (size_t i = 0; i < MAX_SERIES && book->series[i].metric; i++) {
            bool counter = is_counter(&book->series[i]);

            if (!counter || account->balances[i] > account->shown[i])
                account->shown[i] = account->balances[i];
            if (!counter)
                account->balances[i] = 0;
        }
    }
}

enum ais_status ledger_update(struct ledger *ledger, struct ais_target *target)
{
    struct ais_profile *running, *ended;
    enum ais_status status = ais_target_drain(target, &running, &ended);

    if (status != AIS_OK)
        return status;
    for (size_t i = 0; i < book_count; i++) {
        enter_table(ledger, i, ledger->before, RUNNING_BEFORE);
        enter_table(ledger, i, running, RUNNING_NOW);
        enter_table(ledger, i, ended, ENDED_SINCE);
        settle(&books[i], &ledger->pages[i]);
    }
    ais_profile_free(ended);
    ais_profile_free(ledger->before);
    ledger->before = running;
    return AIS_OK;
}

static void write_sample(const struct book *book, const struct series *series, const char *label,
                         int64_t value, FILE *out)
{
    fprintf(out, "ais_%s{%s=\"", series->metric, book->label);
    for (; *label; label++)
        fprintf(out, "%s%c", *label == '"' || *label == '\\' ? "\\" : "", *label);
    fprintf(out, "\"%s%s} ", *series->labels ? "," : "", series->labels);
    if (series->kind == SECONDS_COUNTER || series->kind == LONGEST_GAUGE)
        fprintf(out, "%.9f\n", (double)value / 1e9);
    else
        fprintf(out, "%" PRId64 "\n", value);
}

void ledger_write(const struct ledger *ledger, FILE *out)
{
    fprintf(out,
            "# HELP ais_build_info The version of ais-stats.\n"
            "# TYPE ais_build_info gauge\n"
            "ais_build_info{version=\"%s\"} 1\n",
            ais_version());
    for (size_t index = 0; index < book_count; index++) {
        const struct book *book = &books[index];
        const struct page *page = &ledger->pages[index];

        for (size_t i = 0; page->count && i < MAX_SERIES && book->series[i].metric; i++) {
            const struct series *series = &book->series[i];

            if (series->help)
                fprintf(out, "# HELP ais_%s %s\n# TYPE ais_%s %s\n", series->metric, series->help,
                        series->metric, is_counter(series) ? "counter" : "gauge");
            for (size_t row = 0; row < page->count; row++)
                write_sample(book, series, page->accounts[row].label, page->accounts[row].shown[i],
                             out);
        }
    }
}
