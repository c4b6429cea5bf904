#include "items.h"

#include <math.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// NumPy's arrays need not be aligned.
#define LOAD(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))

item_view view_of_numbers(item_type type, const void *data, size_t width, ptrdiff_t stride) {
    const item_layout layout = width == 8           ? LAYOUT_64
                               : type == ITEM_INT   ? LAYOUT_SIGNED
                               : type != ITEM_FLOAT ? LAYOUT_UNSIGNED
                               : width == 4         ? LAYOUT_FLOAT32
                                                    : LAYOUT_FLOAT16;
    return (item_view){layout, type, data, stride, .width = width};
}

keyless_dtype dtype_of_view(const item_view *view) {
    const int doublings = view->width ? __builtin_ctzll(view->width) : 0; // each family is in the order of its widths
    switch (view->type) {
    case ITEM_BOOL: return KEYLESS_DTYPE_BOOL;
    case ITEM_INT: return KEYLESS_DTYPE_INT8 + doublings;
    case ITEM_UINT: return KEYLESS_DTYPE_UINT8 + doublings;
    case ITEM_FLOAT: return KEYLESS_DTYPE_FLOAT16 + doublings - 1;
    default: return KEYLESS_DTYPE_DEFAULT;
    }
}

ALWAYS_INLINE const char *item_at(const item_view *view, size_t i) {
    return view->data + (ptrdiff_t)(view->first + i) * view->stride;
}

// IEEE 754's binary16 has a sign, 5 bits of exponent and 10 of fraction.
static double widen_float16(uint16_t bits) {
    const unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent ? (1024 + fraction) * 0x1p-25 * (1u << exponent) : fraction * 0x1p-24;
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

ALWAYS_INLINE uint64_t load_word(const char *at, item_layout layout, size_t width) {
    switch (layout) {
    case LAYOUT_64: return LOAD(uint64_t, at);
    case LAYOUT_SIGNED:
        return (uint64_t)(width == 4 ? LOAD(int32_t, at) : width == 2 ? LOAD(int16_t, at) : (int8_t)*at);
    case LAYOUT_FLOAT32: return LOAD(uint64_t, &(double){LOAD(float, at)});
    case LAYOUT_FLOAT16: return LOAD(uint64_t, &(double){widen_float16(LOAD(uint16_t, at))});
    default: return width == 4 ? LOAD(uint32_t, at) : width == 2 ? LOAD(uint16_t, at) : (uint8_t)*at;
    }
}

ALWAYS_INLINE uint64_t word_at(const item_view *view, item_layout layout, size_t i) {
    const size_t bit = view->first + i;
    if (layout == LAYOUT_BITS) return (uint8_t)view->data[bit / 8] >> bit % 8 & 1;
    return load_word(item_at(view, i), layout, view->width);
}

ALWAYS_INLINE keyless_bytes string_at(const item_view *view, item_layout layout, size_t i) {
    enum { LONGEST_INLINE_VIEW = 12 };
    const char *at = item_at(view, i);
    size_t size = view->width;
    switch (layout) {
    case LAYOUT_OFFSETS_32:
        return (keyless_bytes){(const char *)view->buffers[0] + LOAD(uint32_t, at),
                               LOAD(uint32_t, at + 4) - LOAD(uint32_t, at)};
    case LAYOUT_OFFSETS_64:
        return (keyless_bytes){(const char *)view->buffers[0] + LOAD(uint64_t, at),
                               LOAD(uint64_t, at + 8) - LOAD(uint64_t, at)};
    case LAYOUT_VIEWS:
        size = LOAD(uint32_t, at);
        if (size <= LONGEST_INLINE_VIEW) return (keyless_bytes){at + 4, size};
        return (keyless_bytes){(const char *)view->buffers[LOAD(uint32_t, at + 8)] + LOAD(uint32_t, at + 12), size};
    case LAYOUT_STRINGS: return LOAD(keyless_bytes, at);
    case LAYOUT_FIXED: return (keyless_bytes){at, size};
    default: return (keyless_bytes){at, strnlen(at, size)}; // the package has refused zeros within an item
    }
}

// Writes uint64_t or keyless_bytes to `into`.
ALWAYS_INLINE void gather(const item_run *run, item_layout layout, size_t begin, size_t count, void *restrict into) {
    const item_view items = run->items, indexes = run->indexes;
    const bool is_indexed = run->is_indexed;
    for (size_t i = 0; i < count; i++) {
        const size_t at = is_indexed ? word_at(&indexes, indexes.layout, begin + i) : begin + i;
        if (layout < LAYOUT_STRINGS)
            ((uint64_t *)into)[i] = word_at(&items, layout, at);
        else
            ((keyless_bytes *)into)[i] = string_at(&items, layout, at);
    }
}

// Only NumPy's arrays can be big-endian, and they have no indexes.
static void gather_big_endian(const item_view *view, size_t begin, size_t count, uint64_t *restrict into) {
    const size_t width = view->width;
    for (size_t i = 0; i < count; i++) {
        const uint64_t raw = load_word(item_at(view, begin + i), width == 8 ? LAYOUT_64 : LAYOUT_UNSIGNED, width);
        const uint64_t native = __builtin_bswap64(raw) >> (64 - 8 * width);
        into[i] = load_word((const char *)&native, view->layout, width);
    }
}

ALWAYS_INLINE uint32_t point_at(const char *points, size_t i, bool is_big_endian) {
    const uint32_t point = LOAD(uint32_t, points + 4 * i);
    return is_big_endian ? __builtin_bswap32(point) : point;
}

// Returns the end of the UTF-8, or NULL for a code point that has none.
ALWAYS_INLINE char *encode_item(const char *restrict points, size_t length, bool is_big_endian, char *restrict to) {
    uint32_t all = 0;
    for (size_t i = 0; i < length; i++) { // a loop that vectorises, and is the whole job for ASCII
        const uint32_t point = point_at(points, i, is_big_endian);
        to[i] = (char)point;
        all |= point;
    }
    if (all < 0x80) {
        for (; length >= 8; length -= 8) {
            const uint64_t last = LOAD(uint64_t, to + length - 8);
            if (last) return to + length - __builtin_clzll(last) / 8;
        }
        while (length && !to[length - 1]) length--;
        return to + length;
    }
    while (!LOAD(uint32_t, points + 4 * (length - 1))) length--;
    for (size_t i = 0; i < length; i++) {
        const uint32_t point = point_at(points, i, is_big_endian);
        if (point > 0x10ffff || point >> 11 == 0xd800 >> 11) return NULL;
        unsigned more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        *to++ = (char)((more ? 0xff80u >> more : 0) | point >> 6 * more);
        while (more--) *to++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    }
    return to;
}

static bool encode_items(const item_view *view, size_t begin, size_t count, block *room) {
    keyless_bytes *strings = room->items;
    const size_t length = view->width / 4;
    char *start = room->text;
    for (size_t i = 0; i < count; i++) {
        const char *points = item_at(view, begin + i);
        char *end =
            view->is_big_endian ? encode_item(points, length, true, start) : encode_item(points, length, false, start);
        if (!end) return false;
        strings[i] = (keyless_bytes){start, (size_t)(end - start)};
        start = end;
    }
    return true;
}

static bool needs_floats(const item_run *run) { return run->wanted == ITEM_FLOAT && run->items.type != ITEM_FLOAT; }

const void *plain_items(const item_run *run) {
    const item_view *items = &run->items;
    const bool is_plain = (items->layout == LAYOUT_64 || items->layout == LAYOUT_STRINGS) && !run->is_indexed &&
                          items->stride == (ptrdiff_t)items->width && (uintptr_t)items->data % 8 == 0;
    return is_plain && !items->is_big_endian && !needs_floats(run) ? item_at(items, 0) : NULL;
}

// The common layouts are passed as constants, which leaves no choice within the loop.
static void gather_any(const item_run *run, size_t begin, size_t count, void *into) {
    switch (run->items.layout) {
    case LAYOUT_64: gather(run, LAYOUT_64, begin, count, into); break;
    case LAYOUT_SIGNED: gather(run, LAYOUT_SIGNED, begin, count, into); break;
    case LAYOUT_UNSIGNED: gather(run, LAYOUT_UNSIGNED, begin, count, into); break;
    case LAYOUT_OFFSETS_32: gather(run, LAYOUT_OFFSETS_32, begin, count, into); break;
    case LAYOUT_OFFSETS_64: gather(run, LAYOUT_OFFSETS_64, begin, count, into); break;
    default: gather(run, run->items.layout, begin, count, into);
    }
}

const uint64_t *read_numbers(const item_run *run, size_t begin, size_t count, uint64_t *room) {
    const uint64_t *plain = plain_items(run);
    if (plain) return plain + begin;
    if (run->items.is_big_endian)
        gather_big_endian(&run->items, begin, count, room);
    else
        gather_any(run, begin, count, room);
    for (size_t i = 0; needs_floats(run) && i < count; i++) convert_integer(room + i, run->items.type, ITEM_FLOAT);
    return room;
}

static bool allocate_block(const item_run *run, block *room) {
    const size_t most = least(BLOCK, run->count);
    if (!room->items) room->items = malloc(most * sizeof(keyless_bytes));
    if (run->items.layout != LAYOUT_UCS4) return room->items;
    if (!room->text) room->text = malloc(most * run->items.width + 1);
    return room->items && room->text;
}

const void *read_block(const item_run *run, size_t begin, size_t count, block *room, keyless_error *error) {
    const char *plain = plain_items(run);
    if (plain) return plain + begin * run->items.width;
    if (!allocate_block(run, room)) {
        *error = OUT_OF_MEMORY;
        return NULL;
    }
    if (run->items.layout < LAYOUT_STRINGS) return read_numbers(run, begin, count, room->items);
    if (run->items.layout != LAYOUT_UCS4) {
        gather_any(run, begin, count, room->items);
    } else if (!encode_items(&run->items, begin, count, room)) {
        *error = (keyless_error){KEYLESS_ERROR_ARGUMENT, .message = "a string has a surrogate, which has no UTF-8"};
        return NULL;
    }
    return room->items;
}
