#include "skew.h"

#include "keys.h"
#include "system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every value is below VALUE_LIMIT. */
enum { VALUE_LIMIT = 1000001, CODE_POINTS = 0x110000 };

static const char categories_path[] = "/usr/share/unicode/extracted/DerivedGeneralCategory.txt";

/* Each value's weight, to which its probability is proportional. */
static void set_weights(const char *skew, double *weights) {
    if (strcmp(skew, "geometric") == 0) {
        for (int count = 1; count < 64; count++) weights[count] = ldexp(1, -count);
    } else if (strcmp(skew, "zipf") == 0) {
        for (int count = 1; count < VALUE_LIMIT; count++) weights[count] = 1 / ((double)count * count);
    } else {
        char *end;
        weights[1] = strtod(skew, &end);
        weights[0] = 100 - weights[1];
        if (strcmp(end, "%") != 0 || !(weights[0] > 0 && weights[1] > 0))
            bench_fail("--skew needs geometric, zipf, unicode, or a share above 0%% and below 100%%, such as 1.4%%");
    }
}

static void draw_values(const char *skew, uint64_t *values, size_t count) {
    double *sums = bench_map(VALUE_LIMIT * sizeof *sums);
    set_weights(skew, sums);
    for (size_t value = 1; value < VALUE_LIMIT; value++) sums[value] += sums[value - 1];
    const double unit = ldexp(sums[VALUE_LIMIT - 1], -53);
    for (size_t i = 0; i < count; i++) {
        const double point = (double)(bench_value_word(i) >> 11) * unit;
        /* The likely values come first, so the search is short. */
        while (sums[values[i]] < point) values[i]++;
    }
    /* It stays mapped: a build's memory is counted from the peak before it. */
}

/* Numbers the categories in the order of the file, which has a section for each and lists every code point. */
static void read_categories(uint8_t *categories) {
    FILE *file = fopen(categories_path, "r");
    if (!file) bench_fail("cannot read %s; install Debian's unicode-data", categories_path);
    uint8_t category = 0;
    size_t listed = 0;
    char line[512];
    while (fgets(line, sizeof line, file)) {
        if (strstr(line, "# Total code points") == line) category++;
        char *end;
        const size_t first = strtoul(line, &end, 16);
        if (end == line) continue;
        const size_t last = end[0] == '.' ? strtoul(end + 2, NULL, 16) : first;
        for (size_t point = first; point <= last && point < CODE_POINTS; point++, listed++)
            // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the loop stops at the array's size
            categories[point] = category;
    }
    fclose(file);
    if (listed != CODE_POINTS) bench_fail("%s lists %zu code points of %d", categories_path, listed, CODE_POINTS);
}

/* The order is random, as the runs of one category would otherwise make every branch predictable. */
static void use_code_points(bench_keys *keys, uint64_t *values) {
    if (keys->count != CODE_POINTS || !keys->integers) bench_fail("--skew unicode needs int %d", CODE_POINTS);
    uint8_t *categories = bench_map(CODE_POINTS);
    read_categories(categories);
    uint64_t *points = bench_map(CODE_POINTS * sizeof *points);
    for (size_t i = 0; i < CODE_POINTS; i++) {
        const size_t other = bench_value_word(i) % (i + 1);
        points[i] = points[other];
        points[other] = i;
    }
    for (size_t i = 0; i < CODE_POINTS; i++) values[i] = categories[points[i]];
    keys->integers = points;
}

static double entropy_of(const uint64_t *values, size_t count) {
    uint64_t *tallies = bench_map(VALUE_LIMIT * sizeof *tallies);
    for (size_t i = 0; i < count; i++) tallies[values[i]]++;
    double entropy = 0;
    for (size_t value = 0; value < VALUE_LIMIT; value++) {
        const double share = (double)tallies[value] / (double)count;
        if (share > 0) entropy -= share * log2(share);
    }
    return entropy;
}

double bench_make_skewed(const char *skew, bench_keys *keys, bench_settings *settings) {
    uint64_t *values = bench_map(keys->count * sizeof *values);
    if (strcmp(skew, "unicode") == 0)
        use_code_points(keys, values);
    else
        draw_values(skew, values, keys->count);
    settings->values = values;
    return entropy_of(values, keys->count);
}
