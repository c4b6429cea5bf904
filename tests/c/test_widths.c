/* Cells of every width from 0 to 128 bits hold their keys and values, with the same bytes on every CPU path. */
#include <math.h>

#include "support/tables.h"

static void assert_cell_works(keyless_options options, records *set, unsigned check_bits, unsigned value_bits) {
    options.fp_rate = ldexp(1, -(int)check_bits);
    if (options.is_mutable) options.value_bits = value_bits;
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): value_bits is from 1 to 64 here
    uint64_t mask = value_bits ? UINT64_MAX >> (64 - value_bits) : 0;
    for (size_t i = 0; set->values && i < set->count; i++) set->values[i] = (i < 2 ? -i : scramble(i)) & mask;

    keyless_table *table = build(&options, set), *portable = build_portable(&options, set);
    assert_int_equal(keyless_describe(table)->check_bits, check_bits);
    assert_int_equal(keyless_describe(table)->value_bits, value_bits);
    assert_holds(table, set);
    assert_holds(portable, set);
    assert_same_and_free(portable, table);
    keyless_free(table);
}

/* Each width is split with the fewest check bits, the most, and a number in between. */
static void assert_widths_work(const keyless_options *options, size_t count, unsigned step) {
    records set = make_records(options, 0, count);
    unsigned least_field = options->is_mutable, most_value = options->kind == KEYLESS_MAP ? 64 : 0;
    for (unsigned bits = 2 * least_field + (options->kind == KEYLESS_FILTER); bits <= 64 + most_value; bits += step) {
        unsigned fewest = bits > most_value ? bits - most_value : least_field;
        unsigned most = bits > 64 ? 64 : bits - least_field;
        for (unsigned check_bits = fewest; check_bits < most; check_bits += (most - fewest + 1) / 2)
            assert_cell_works(*options, &set, check_bits, bits - check_bits);
        assert_cell_works(*options, &set, most, bits - most);
    }
    free_records(&set);
}

static void cells_of_every_width_answer(void **state) {
    assert_widths_work(&case_of(state)->options, 2, TESTS_SMALL ? 3 : 1);
    assert_widths_work(&case_of(state)->options, 500, 1);
    /* Enough for a level before sweep's tail, and for several runs of ribbon's segments. */
    assert_widths_work(&case_of(state)->options, 36000, TESTS_SMALL ? 43 : 11);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(cells_of_every_width_answer, LEADING),
        PROMISE(cells_of_every_width_answer, MUTABLE | INT_KEYS),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
