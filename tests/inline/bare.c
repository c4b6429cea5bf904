/* Opens a view without malloc, and makes every sort of look-up. A test lists what this needs from the C library. */
#include <keyless_inline.h>

uint64_t look_up(const void *file, size_t size, uint64_t number, keyless_bytes string, keyless_error *error);

uint64_t look_up(const void *file, size_t size, uint64_t number, keyless_bytes string, keyless_error *error) {
    keyless_table table;
    uint64_t values[2];
    if (keyless_view_in(&table, file, size, 0, error)) return 0;
    keyless_get_many_u64(&table, &number, 1, &values[0], NULL);
    keyless_get_many_bytes(&table, &string, 1, &values[1], NULL);
    uint64_t sum = values[0] + keyless_value_bytes(&table, values[1]).size;
    sum += keyless_index_u64(&table, number);
    sum += keyless_contains_bytes(&table, string.data, string.size);
    sum += keyless_get_kmers(&table, string.data, string.size, NULL, NULL, NULL);
    return sum + keyless_check_keys(&table, &string, 1, error);
}
