/*
 * Measures the words of some files, and tells ais-stats how it is getting on.
 *
 *     ais-stats word-lengths /usr/include/std*.h
 */
#include <ais-stats/instrument.h>
#include <stdio.h>
#include <string.h>

static struct ais_metric words = AIS_METRIC("words");
static struct ais_metric lengths = AIS_METRIC("word length");
static struct ais_metric files_left = AIS_METRIC("files left");

static size_t longest_word(FILE *file)
{
    size_t longest = 0;
    char word[256];

    while (fscanf(file, "%255s", word) == 1) {
        size_t length = strlen(word);

        ais_counter_add(&words, 1);
        ais_observe(&lengths, length);
        longest = length > longest ? length : longest;
    }
    return longest;
}

int main(int argc, char **argv)
{
    ais_gauge_set(&files_left, argc - 1);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");

        if (!file) {
            perror(argv[i]);
            return 1;
        }
        ais_phase_begin("scan");
        printf("%s: %zu\n", argv[i], longest_word(file));
        ais_phase_end("scan");
        ais_gauge_add(&files_left, -1);
        fclose(file);
    }
    return 0;
}
