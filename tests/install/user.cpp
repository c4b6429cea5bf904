// Uses the installed header from C++, and prints what examples/ages.c does.
#include <keyless.h>

#include <cstdio>

int main() {
    keyless_options options{};
    options.size = sizeof options;
    options.kind = KEYLESS_MAP;
    const keyless_bytes ada{"ada", 3};
    uint64_t age = 36;
    keyless_table *table = nullptr;
    if (keyless_build_bytes(&options, &ada, &age, 1, &table, nullptr) != KEYLESS_OK) return 1;

    if (keyless_get_bytes(table, "ada", 3, &age)) std::printf("ada is %d\n", static_cast<int>(age));
    if (!keyless_contains_bytes(table, "bob", 3)) std::puts("bob is absent");
    keyless_free(table);
}
