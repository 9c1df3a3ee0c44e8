/* Jobs whose critical path can be worked out by hand. */
#include <stdlib.h>

#include "../unit.h"
#include "analysis/critical_path.h"
#include "analysis/seal.h"
#include "profile/samples.h"
#include "script.h"

#define CASE(name) static void name(__attribute__((unused)) void **state)

static const struct actor nobody;
static const struct deed nap = {"nap", AIS_TIME_SLEEP};

static struct deed joins(const char *function, struct actor other)
{
    return (struct deed){function, AIS_TIME_THREAD, profile_format(script, "thread %d", other.tid)};
}

static struct deed reaps(struct actor child)
{
    return (struct deed){"reap", AIS_TIME_CHILD, profile_format(script, "process %d", child.tid)};
}

static struct deed woken(const char *function, struct actor waker)
{
    return (struct deed){function, AIS_TIME_THREAD, "condition", .waker = waker};
}

/* The launched process, beside an idle pool thread, a heartbeat and a thread that is ever busy. */
static struct actor crowded_job(unsigned end)
{
    struct actor first = process(nobody, "app", 0, end), heartbeat = thread(first, 0, end);

    waits(thread(first, 0, end), (struct deed){"pool", AIS_TIME_THREAD, "jobs", .unfinished = true},
          0, end);
    for (unsigned at = 0; at + 10 <= end; at += 10)
        waits(heartbeat, (struct deed){"beat", AIS_TIME_SLEEP}, at, at + 10);
    computes(thread(first, 0, end), "decoy", 0, end);
    return first;
}

CASE(a_thread_that_waits_for_nobody_is_the_whole_path)
{
    struct actor first = crowded_job(1000);

    computes(first, "step", 0, 300);
    waits(first, nap, 300, 1000);
    script_seal();
    assert_int_equal(on_path(script, "step"), 300);
    assert_int_equal(on_path(script, "nap"), 700);
    assert_string_equal(verdict(script), "sleeping in nap (app.c:1)");
}

CASE(work_that_a_joined_thread_outlasts_is_off_the_path)
{
    struct actor first = crowded_job(1000), worker = thread(first, 0, 900);

    computes(first, "overlapped", 0, 600);
    waits(first, joins("collect", worker), 600, 900);
    computes(first, "finish", 900, 1000);
    computes(worker, "solve", 0, 900);
    script_seal();
    assert_int_equal(on_path(script, "solve"), 900);
    assert_int_equal(on_path(script, "finish"), 100);
    assert_string_equal(verdict(script), "collect (app.c:1) waits for another thread, which is "
                                         "computing in solve (app.c:1)");
}

CASE(a_thread_that_is_stopped_and_joined_answers_only_for_the_join)
{
    struct actor first = process(nobody, "app", 0, 1000);
    struct actor busy = thread(first, 0, 720), heartbeat = thread(first, 0, 1000);

    computes(first, "step", 0, 700);
    waits(first, joins("stop_busy", busy), 700, 720);
    waits(first, joins("stop_heartbeat", heartbeat), 720, 1000);
    computes(busy, "decoy", 0, 720);
    waits(heartbeat, nap, 0, 500);
    waits(heartbeat, nap, 500, 1000);
    script_seal();
    assert_int_equal(on_path(script, "step"), 700);
    assert_int_equal(on_path(script, "decoy"), 20);
    assert_int_equal(on_path(script, "nap"), 280);
}

CASE(a_starved_consumer_leads_to_its_producer)
{
    struct actor first = crowded_job(1000), producer = thread(first, 0, 1000);

    for (unsigned at = 0; at < 1000; at += 10) {
        computes(first, "step", at, at + 6);
        waits(first, woken("next_batch", producer), at + 6, at + 10);
    }
    computes(producer, "load", 0, 1000);
    script_seal();
    assert_int_equal(on_path(script, "load"), 1000);
}

CASE(a_consumer_that_was_starved_once_keeps_the_rest)
{
    struct actor first = crowded_job(1000), producer = thread(first, 0, 1000);

    waits(first, woken("next_batch", producer), 0, 50);
    computes(first, "step", 50, 1000);
    computes(producer, "load", 0, 1000);
    script_seal();
    assert_int_equal(on_path(script, "load"), 50);
    assert_int_equal(on_path(script, "step"), 950);
}

CASE(threads_that_take_turns_share_the_path)
{
    struct actor first = crowded_job(1000), other = thread(first, 0, 1000);

    for (unsigned at = 0; at < 1000; at += 10) {
        computes(first, "ask", at, at + 3);
        waits(first, woken("await_answer", other), at + 3, at + 10);
        waits(other, woken("await_question", first), at, at + 3);
        computes(other, "answer", at + 3, at + 10);
    }
    script_seal();
    assert_int_equal(on_path(script, "ask"), 300);
    assert_int_equal(on_path(script, "answer"), 700);
}

/* The samples of the two do not fit together, as those of brief turns never do. */
CASE(turns_too_brief_to_log_keep_their_shares)
{
    struct actor first = crowded_job(7000), other = thread(first, 0, 7000);

    for (unsigned at = 0; at < 7000; at++) {
        if (at % 10 < 3)
            computes(first, "ask", at, at + 1);
        else
            waits_briefly(first, woken("await_answer", other), at);
        if (at % 7 < 2)
            waits_briefly(other, woken("await_question", first), at);
        else
            computes(other, "answer", at, at + 1);
    }
    script_seal();
    assert_int_equal(on_path(script, "ask"), 2100);
    assert_in_range(on_path(script, "answer"), 4890, 4900);
}

CASE(a_chain_through_a_thread_and_a_pipe_ends_in_the_worker)
{
    struct actor first = crowded_job(1000), relay = thread(first, 0, 1000);
    struct actor worker = process(first, "app", 0, 1000),
                 bystander = process(first, "app", 0, 1000);

    uses(relay, "pipe 7", AIS_OP_READ, 10);
    uses(worker, "pipe 7", AIS_OP_WRITE, 10);
    uses(bystander, "pipe 8", AIS_OP_WRITE, 1000);
    computes(bystander, "decoy", 0, 1000);
    for (unsigned at = 0; at < 1000; at += 100) {
        waits(first, woken("train", relay), at, at + 100);
        waits(relay, (struct deed){"receive", .object = "pipe 7", AIS_OP_READ}, at, at + 100);
        waits(worker, (struct deed){"download", AIS_TIME_PEER, "10.0.0.7:80"}, at, at + 100);
    }
    script_seal();
    assert_int_equal(on_path(script, "download"), 1000);
    assert_string_equal(verdict(script), "train (app.c:1) waits for a worker process, which is "
                                         "waiting for 10.0.0.7:80 in download (app.c:1)");
}

CASE(a_thread_that_starts_in_the_wait_leads_to_its_process)
{
    struct actor first = crowded_job(1100), worker = process(first, "app", 0, 1100);
    struct actor feeder = thread(worker, 990, 1100);

    uses(feeder, "pipe 7", AIS_OP_WRITE, 1);
    waits(first, (struct deed){"receive", .object = "pipe 7", AIS_OP_READ}, 0, 1000);
    computes(worker, "load", 0, 1100);
    computes(first, "step", 1000, 1100);
    computes(feeder, "send", 990, 1000);
    script_seal();
    assert_int_equal(on_path(script, "load"), 990);
}

CASE(waits_that_timed_out_are_for_whoever_ended_the_last)
{
    struct actor first = crowded_job(1000), worker = thread(first, 0, 1000);

    for (unsigned at = 0; at < 1000; at += 100)
        waits(first, woken("result", at == 900 ? worker : nobody), at, at + 100);
    computes(worker, "solve", 0, 1000);
    script_seal();
    assert_int_equal(on_path(script, "solve"), 1000);
}

CASE(a_wait_that_nobody_ended_keeps_its_time_and_says_so)
{
    waits(crowded_job(1000), woken("result", nobody), 0, 1000);
    script_seal();
    assert_int_equal(on_path(script, "result"), 1000);
    assert_string_equal(
        verdict(script),
        "waiting on condition in result (app.c:1); the wait timed out, or its waker is unknown");
}

static void sleep_in_a_loop_beside_a_thread(unsigned thread_end)
{
    struct actor first = crowded_job(1100);

    for (unsigned at = 0; at < 1000; at += 50)
        waits(first, nap, at, at + 50);
    computes(first, "finish", 1000, 1100);
    computes(thread(first, 0, thread_end), "solve", 0, thread_end);
    script_seal();
}

CASE(sleeps_that_end_when_a_thread_does_were_polling_for_it)
{
    sleep_in_a_loop_beside_a_thread(970);
    assert_int_equal(on_path(script, "solve"), 970);
    assert_string_equal(verdict(script), "nap (app.c:1) polls for another thread, which is "
                                         "computing in solve (app.c:1)");
}

CASE(sleeps_after_which_a_thread_is_stopped_were_not)
{
    sleep_in_a_loop_beside_a_thread(1001);
    assert_int_equal(on_path(script, "nap"), 1000);
}

CASE(sleeps_that_outlast_a_thread_were_not)
{
    sleep_in_a_loop_beside_a_thread(900);
    assert_int_equal(on_path(script, "nap"), 1000);
}

/* With no break between the sleeps, a brief one at first has a place only after the last. */
static void sleep_in_a_loop_beside_a_child(unsigned child_end, bool begins_briefly)
{
    struct actor first = process((struct actor){0}, "app", 0, 1100);

    if (begins_briefly)
        waits_briefly(first, nap, 0);
    for (unsigned at = 0; at < 1000; at += 50)
        waits(first, nap, at, at + 50);
    computes(process(first, "solver", 0, child_end), "solve", 0, child_end);
    script_seal();
}

CASE(a_sample_of_the_first_sleep_is_not_taken_for_the_last)
{
    sleep_in_a_loop_beside_a_child(970, true);
    assert_int_equal(on_path(script, "solve"), 970);
}

CASE(a_child_that_ends_as_it_is_looked_for_was_polled_for)
{
    sleep_in_a_loop_beside_a_child(948, false);
    assert_int_equal(on_path(script, "solve"), 948);
}

CASE(a_child_that_the_sleeps_outlast_was_not)
{
    sleep_in_a_loop_beside_a_child(900, false);
    assert_int_equal(on_path(script, "solve"), 0);
}

CASE(sleeps_that_end_while_a_thread_pauses_once_more_were_not)
{
    struct actor first = crowded_job(1000), reporter = thread(first, 0, 1000);

    for (unsigned at = 0; at < 1000; at += 100) {
        waits(first, nap, at, at + 100);
        computes(reporter, "report", at, at + 80);
        waits(reporter, woken("pause", nobody), at + 80, at + 100);
    }
    script_seal();
    assert_int_equal(on_path(script, "nap"), 1000);
}

CASE(a_timeout_is_not_the_doing_of_a_thread_that_ended_just_then)
{
    struct actor first = crowded_job(1000);

    waits(first, woken("result", first), 0, 1000);
    computes(thread(first, 0, 990), "report", 0, 990);
    script_seal();
    assert_string_equal(verdict(script),
                        "waiting on condition in result (app.c:1); the wait timed out");
}

CASE(a_thread_that_oversleeps_its_stop_holds_up_the_join)
{
    struct actor first = crowded_job(900), spinner = thread(first, 0, 899);

    computes(first, "solve", 0, 700);
    waits(first, joins("stop", spinner), 700, 900);
    for (unsigned at = 0; at < 900; at += 300)
        waits(spinner, nap, at, at + 299);
    script_seal();
    assert_int_equal(on_path(script, "solve"), 700);
    assert_int_equal(on_path(script, "nap"), 199);
}

CASE(a_moment_of_waiting_is_no_time_to_spare)
{
    struct actor first = crowded_job(1000), consumer = thread(first, 0, 1000);

    computes(first, "produce", 0, 800);
    waits(first, joins("collect", consumer), 800, 1000);
    computes(consumer, "consume", 0, 700);
    waits(consumer, woken("take", nobody), 700, 702);
    computes(consumer, "consume", 702, 1000);
    script_seal();
    assert_int_equal(on_path(script, "consume"), 998);
}

CASE(a_build_is_as_long_as_its_chain_of_commands)
{
    struct actor make = process(nobody, "make -j2", 0, 1000);
    struct actor generate = process(make, "generate x", 0, 605);
    struct actor link = process(make, "link x", 605, 1000);

    for (unsigned at = 0; at < 600; at += 20) {
        struct actor brief = process(make, "compile y", at, at + 20);

        computes(brief, "compile", at, at + 20);
        waits(make, reaps(brief), at, at + 20);
    }
    waits(make, reaps(generate), 600, 605);
    waits(make, reaps(link), 605, 1000);
    computes(generate, "generate", 0, 605);
    computes(link, "link", 605, 1000);
    script_seal();
    assert_int_equal(on_path(script, "generate"), 605);
    assert_int_equal(on_path(script, "link"), 395);
}

/* The launcher's wait ends by a timer, and the thread in its command still waits then. */
CASE(a_launcher_leads_to_the_command_that_it_kills)
{
    struct actor launcher = process(nobody, "timeout", 0, 1010);
    struct actor command = process(launcher, "app", 0, 1010), worker = thread(command, 0, 1010);
    struct deed join = joins("collect", worker);

    process_row(command)->state = AIS_KILLED;
    join.unfinished = true;
    waits(launcher, (struct deed){"[stripped]", AIS_TIME_EVENT, "a signal"}, 0, 1000);
    waits(command, join, 0, 1010);
    computes(worker, "solve", 0, 1010);
    script_seal();
    assert_int_equal(on_path(script, "solve"), 1010);
}

CASE(a_shell_that_polls_with_a_command_leads_to_the_other)
{
    struct actor shell = process(nobody, "sh", 0, 1000), build = process(shell, "build", 0, 970);

    computes(build, "link", 0, 970);
    for (unsigned at = 0; at < 1000; at += 50) {
        struct actor sleeper = process(shell, "sleep 0.05", at, at + 50);

        waits(sleeper, nap, at, at + 50);
        waits(shell, reaps(sleeper), at, at + 50);
    }
    script_seal();
    assert_int_equal(on_path(script, "link"), 970);
}

CASE(a_command_that_sleeps_once_is_no_polling_loop)
{
    struct actor make = process(nobody, "make", 0, 1000), build = process(make, "build", 0, 750);
    struct actor first = process(make, "a", 0, 350), second = process(make, "b", 350, 700);
    struct actor sleeper = process(make, "fetch", 700, 1000);

    computes(build, "decoy", 0, 750);
    computes(first, "step", 0, 350);
    computes(second, "step", 350, 700);
    waits(sleeper, nap, 700, 1000);
    waits(make, reaps(first), 0, 350);
    waits(make, reaps(second), 350, 700);
    waits(make, reaps(build), 700, 750);
    waits(make, reaps(sleeper), 750, 1000);
    script_seal();
    assert_int_equal(on_path(script, "nap"), 300);
    assert_int_equal(on_path(script, "step"), 700);
}

static void poll_just_before_a_child_ends(bool times_out)
{
    struct actor first = process(nobody, "app", 0, 1000), child = process(first, "tool", 0, 992);

    waits(first, (struct deed){"communicate", AIS_TIME_EVENT, .waker = times_out ? first : nobody},
          0, 990);
    computes(child, "convert", 0, 992);
    computes(first, "finish", 990, 1000);
    script_seal();
}

CASE(a_poll_is_ended_by_the_child_that_closed_its_pipes)
{
    poll_just_before_a_child_ends(false);
    assert_int_equal(on_path(script, "convert"), 990);
}

CASE(a_poll_that_timed_out_is_not)
{
    poll_just_before_a_child_ends(true);
    assert_int_equal(on_path(script, "communicate"), 990);
}

CASE(a_helper_that_is_killed_at_the_end_was_not_waited_for)
{
    struct actor first = crowded_job(1000), helper = process(first, "monitor", 0, 995);

    process_row(first)->threads = 4;
    process_row(helper)->state = AIS_KILLED;
    waits(first, (struct deed){"[loop]", AIS_TIME_EVENT, .waker = first}, 0, 990);
    computes(first, "finish", 990, 1000);
    computes(helper, "spin", 0, 995);
    script_seal();
    assert_int_equal(on_path(script, "spin"), 0);
}

CASE(many_small_lines_are_told_together)
{
    struct actor first = process(nobody, "app", 0, 1000);

    for (unsigned at = 0; at < 800; at += 20)
        computes(first, profile_format(script, "step%u", at ? at : 20), at, at + 20);
    waits(first, nap, 800, 1000);
    script_seal();
    assert_string_equal(verdict(script),
                        "computing in several places, such as in step20 (app.c:1)");
}

CASE(a_line_that_waits_for_several_peers_does_not_blame_one_for_all)
{
    struct actor first = process(nobody, "app", 0, 1000);

    waits(first, (struct deed){"ask", AIS_TIME_PEER, "10.0.0.1:80", AIS_OP_READ}, 0, 600);
    waits(first, (struct deed){"ask", AIS_TIME_PEER, "10.0.0.2:80", AIS_OP_READ}, 600, 1000);
    script_seal();
    assert_string_equal(verdict(script),
                        "waiting for 10.0.0.1:80 and other peers in ask (app.c:1)");
}

CASE(a_lock_leads_to_what_its_other_holders_did)
{
    struct actor first = crowded_job(1000), holder = thread(first, 0, 1000);
    struct deed locks = {"look_up", AIS_TIME_LOCK, "mutex m"};

    waits(first, locks, 0, 600);
    holds(holder, "mutex m", (struct deed){"refresh", AIS_TIME_SLEEP}, 0, 600);
    holds(first, "mutex m", nap, 600, 1000);
    waits(holder, locks, 600, 1000);
    script_seal();
    assert_int_equal(on_path(script, "refresh"), 600);
    assert_int_equal(on_path(script, "nap"), 400);
    assert_string_equal(verdict(script), "look_up (app.c:1) waits for mutex m, whose holder is "
                                         "sleeping in refresh (app.c:1)");
}

/* The path has only the holder's sleep. Two other threads wait for its lock throughout. */
static const struct ais_finding *finding_of_a_lock_that_is_awaited_in(const char *function)
{
    struct actor first = crowded_job(1000), holder = thread(first, 0, 1000);
    struct deed fetches = {"fetch", AIS_TIME_SLEEP};

    waits(first, joins("collect", holder), 0, 1000);
    holds(holder, "mutex m", fetches, 0, 1000);
    for (unsigned i = 0; i < 2; i++)
        waits(thread(first, 0, 1000), (struct deed){function, AIS_TIME_LOCK, "mutex m"}, 0, 1000);
    script_seal();
    return ais_profile_row(script, AIS_FINDINGS, 1);
}

CASE(a_lock_that_keeps_fellow_workers_out_is_at_stake)
{
    const struct ais_finding *finding = finding_of_a_lock_that_is_awaited_in("fetch");

    assert_non_null(finding);
    assert_string_equal(finding->id, "lock-contention");
    assert_int_equal(finding->elapsed_ns / MS, 1000 * 2 / 3);
}

CASE(a_lock_that_keeps_bystanders_out_is_not)
{
    assert_null(finding_of_a_lock_that_is_awaited_in("heartbeat"));
}

CASE(a_client_leads_to_its_server_only_on_that_port)
{
    struct actor client = crowded_job(1000), server = process(client, "server", 0, 1000);

    uses(server, "clients of 0.0.0.0:5432", AIS_OP_OPEN, 1);
    uses(server, "127.0.0.1:*", AIS_OP_WRITE, 1);
    waits(client, (struct deed){"query", AIS_TIME_PEER, "127.0.0.1:5432", AIS_OP_READ}, 0, 300);
    waits(client, (struct deed){"fetch", AIS_TIME_PEER, "127.0.0.1:80", AIS_OP_READ}, 300, 1000);
    computes(server, "scan", 0, 1000);
    script_seal();
    assert_int_equal(on_path(script, "scan"), 300);
    assert_int_equal(on_path(script, "fetch"), 700);
}

CASE(a_server_is_ranked_by_the_threads_that_worked)
{
    struct actor first = process(nobody, "server", 0, 1000), handler = thread(first, 0, 1000);

    uses(handler, "10.0.0.7:*", AIS_OP_WRITE, 1);
    waits(first, (struct deed){"accept", AIS_TIME_PEER, "10.0.0.7:*"}, 0, 1000);
    waits(thread(first, 0, 1000), (struct deed){"beat", AIS_TIME_SLEEP}, 0, 1000);
    waits(handler, woken("pool", first), 0, 700);
    computes(handler, "render", 700, 800);
    waits(handler, nap, 800, 1000);
    script_seal();
    assert_int_equal(on_path(script, "render"), 100);
    assert_int_equal(on_path(script, "nap"), 200);
    assert_int_equal(on_path(script, "accept"), 700);
    assert_string_equal(verdict(script), "idle, waiting for work");
}

CASE(ranks_of_merged_runs_lead_to_the_one_that_came_last)
{
    static const unsigned arrivals[] = {100, 200, 990, 150};

    for (int rank = 0; rank < 4; rank++) {
        struct actor actor = process(nobody, "solver", 0, 1000);

        process_row(actor)->rank = rank;
        computes(actor, rank == 2 ? "refine" : "step", 0, arrivals[rank]);
        for (unsigned at = arrivals[rank]; at < 1000; at++)
            waits_briefly(actor, (struct deed){"exchange", AIS_TIME_MPI, "MPI_Barrier"}, at);
    }
    script_seal();
    assert_in_range(on_path(script, "refine"), 990, 1000);
    assert_string_equal(verdict(script), "exchange (app.c:1) waits in MPI_Barrier for rank 2, "
                                         "which is computing in refine (app.c:1)");
}

CASE(the_time_between_merged_runs_is_unknown)
{
    computes(process(nobody, "first", 0, 300), "early", 0, 300);
    computes(process(nobody, "second", 800, 1000), "late", 800, 1000);
    script_seal();
    assert_int_equal(on_path(script, "early"), 300);
    assert_int_equal(on_path(script, "late"), 200);
    assert_int_equal(on_path(script, NULL), 500);
}

CASE(a_cut_has_the_path_of_its_stretch)
{
    struct actor first = crowded_job(1000), worker = thread(first, 0, 800);
    struct ais_cut_options options = {sizeof(options), 300 * MS, 900 * MS};
    struct ais_profile *cut;

    waits(first, joins("collect", worker), 0, 800);
    computes(first, "finish", 800, 1000);
    computes(worker, "prepare", 0, 400);
    computes(worker, "solve", 400, 800);
    script_seal();
    assert_int_equal(ais_profile_cut(script, &options, &cut), AIS_OK);
    assert_adds_up(cut);
    assert_int_equal(on_path(cut, "prepare"), 100);
    assert_int_equal(on_path(cut, "solve"), 400);
    assert_int_equal(on_path(cut, "finish"), 100);
    ais_profile_free(cut);
}

CASE(an_outside_view_is_told_in_shares_of_the_time_that_was_watched)
{
    struct actor first = process(nobody, "app", 0, 60000);

    process_row(first)->outside = true;
    ((struct ais_run *)profile_edit(script, AIS_RUNS, 1))->process = first.process;
    ((struct ais_thread *)profile_edit(script, AIS_THREADS, first.thread))->start_ns =
        process_row(first)->start_ns + 59000 * MS;
    waits(first, nap, 59000, 60000);
    script_seal();

    const struct ais_verdict_line *line = ais_profile_row(script, AIS_VERDICT, 1);

    assert_string_equal(line->text, "sleeping in nap (app.c:1)");
    assert_int_equal(line->whole_ns, 1000 * MS);
    assert_int_equal(on_path(script, NULL), 59000);
}

static void sample_without_logging(struct actor actor, unsigned ms)
{
    ais_id function = profile_intern(script, AIS_FUNCTIONS, &(struct ais_function){"step", "/app"});
    ais_id location = profile_intern(script, AIS_LOCATIONS, &(struct ais_location){function});
    ais_id stack = profile_intern(script, AIS_FRAMES, &(struct ais_frame){0, location});

    profile_sample(script, (struct ais_sample){actor.process, stack}, SAMPLE_CPU, 1, ms * MS);
    script_seal();
}

CASE(without_a_log_one_thread_still_has_its_samples)
{
    sample_without_logging(process(nobody, "app", 0, 1000), 700);
    assert_int_equal(on_path(script, "step"), 700);
    assert_int_equal(on_path(script, NULL), 300);
    assert_true(critical_path_is_known(script));
}

CASE(without_a_log_several_threads_have_no_verdict)
{
    struct actor first = process(nobody, "app", 0, 1000);

    thread(first, 0, 1000);
    sample_without_logging(first, 700);
    assert_int_equal(on_path(script, NULL), 1000);
    assert_false(critical_path_is_known(script));
}

static unsigned below(unsigned *seed, unsigned limit)
{
    return (unsigned)rand_r(seed) % limit;
}

static void act_at_random(unsigned *seed, const struct actor *actors, unsigned count)
{
    struct actor actor = actors[below(seed, count)], other = actors[below(seed, count)];
    struct deed deeds[] = {
        nap,
        woken("get", other),
        joins("join", other),
        reaps(other),
        {"step"},
        {"read", .object = "pipe 7", AIS_OP_READ},
        {"poll", AIS_TIME_EVENT},
        {"serve", AIS_TIME_PEER, "127.0.0.1:*"},
        {"barrier", AIS_TIME_MPI, "MPI_Barrier"},
    };
    struct deed deed = deeds[below(seed, sizeof(deeds) / sizeof(*deeds))];
    unsigned from = below(seed, 100);

    deed.unfinished = !below(seed, 8);
    uses(other, "pipe 7", AIS_OP_WRITE, 1);
    if (below(seed, 3))
        waits(actor, deed, from, from + 1 + below(seed, 20));
    else
        waits_briefly(actor, deed, from);
}

CASE(a_log_that_contradicts_itself_still_adds_up)
{
    for (unsigned round = 0; round < 1000; round++) {
        struct actor actors[6] = {process(nobody, "app", 0, 100)};
        unsigned seed = round;

        for (unsigned i = 1; i < 6; i++) {
            struct actor kin = actors[below(&seed, i)];
            unsigned from = below(&seed, 50), to = from + below(&seed, 70);

            actors[i] = below(&seed, 2) ? thread(kin, from, to) : process(kin, "child", from, to);
        }
        for (unsigned i = 0; i < 60; i++)
            act_at_random(&seed, actors, 6);
        script_seal();
        for (ais_id id = ais_profile_count(script, AIS_SAMPLES); id; id--) {
            const struct ais_sample *sample = ais_profile_row(script, AIS_SAMPLES, id);

            assert_in_range(sample->critical_ns, 0, ais_profile_totals(script)->elapsed_ns);
        }
        script_end(NULL);
        script_begin(NULL);
    }
}

#define JOB(name) cmocka_unit_test_setup_teardown(name, script_begin, script_end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        JOB(a_thread_that_waits_for_nobody_is_the_whole_path),
        JOB(work_that_a_joined_thread_outlasts_is_off_the_path),
        JOB(a_thread_that_is_stopped_and_joined_answers_only_for_the_join),
        JOB(a_starved_consumer_leads_to_its_producer),
        JOB(a_consumer_that_was_starved_once_keeps_the_rest),
        JOB(threads_that_take_turns_share_the_path),
        JOB(turns_too_brief_to_log_keep_their_shares),
        JOB(a_chain_through_a_thread_and_a_pipe_ends_in_the_worker),
        JOB(a_thread_that_starts_in_the_wait_leads_to_its_process),
        JOB(waits_that_timed_out_are_for_whoever_ended_the_last),
        JOB(a_wait_that_nobody_ended_keeps_its_time_and_says_so),
        JOB(sleeps_that_end_when_a_thread_does_were_polling_for_it),
        JOB(sleeps_after_which_a_thread_is_stopped_were_not),
        JOB(sleeps_that_outlast_a_thread_were_not),
        JOB(a_sample_of_the_first_sleep_is_not_taken_for_the_last),
        JOB(a_child_that_ends_as_it_is_looked_for_was_polled_for),
        JOB(a_child_that_the_sleeps_outlast_was_not),
        JOB(sleeps_that_end_while_a_thread_pauses_once_more_were_not),
        JOB(a_timeout_is_not_the_doing_of_a_thread_that_ended_just_then),
        JOB(a_thread_that_oversleeps_its_stop_holds_up_the_join),
        JOB(a_moment_of_waiting_is_no_time_to_spare),
        JOB(a_build_is_as_long_as_its_chain_of_commands),
        JOB(a_launcher_leads_to_the_command_that_it_kills),
        JOB(a_shell_that_polls_with_a_command_leads_to_the_other),
        JOB(a_command_that_sleeps_once_is_no_polling_loop),
        JOB(a_poll_is_ended_by_the_child_that_closed_its_pipes),
        JOB(a_poll_that_timed_out_is_not),
        JOB(a_helper_that_is_killed_at_the_end_was_not_waited_for),
        JOB(many_small_lines_are_told_together),
        JOB(a_line_that_waits_for_several_peers_does_not_blame_one_for_all),
        JOB(a_lock_leads_to_what_its_other_holders_did),
        JOB(a_lock_that_keeps_fellow_workers_out_is_at_stake),
        JOB(a_lock_that_keeps_bystanders_out_is_not),
        JOB(a_client_leads_to_its_server_only_on_that_port),
        JOB(a_server_is_ranked_by_the_threads_that_worked),
        JOB(ranks_of_merged_runs_lead_to_the_one_that_came_last),
        JOB(the_time_between_merged_runs_is_unknown),
        JOB(a_cut_has_the_path_of_its_stretch),
        JOB(an_outside_view_is_told_in_shares_of_the_time_that_was_watched),
        JOB(without_a_log_one_thread_still_has_its_samples),
        JOB(without_a_log_several_threads_have_no_verdict),
        JOB(a_log_that_contradicts_itself_still_adds_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
