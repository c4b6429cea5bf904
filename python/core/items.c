#include "items.h"

#include "arrow.h"

#include <math.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

item_view view_of_numbers(item_type type, const void *data, size_t width, ptrdiff_t stride) {
    const item_layout layout = width == 8           ? LAYOUT_64
                               : type == ITEM_INT   ? LAYOUT_SIGNED
                               : type != ITEM_FLOAT ? LAYOUT_UNSIGNED
                               : width == 4         ? LAYOUT_FLOAT32
                                                    : LAYOUT_FLOAT16;
    return (item_view){layout, type, data, stride, .width = width};
}

item_view view_of_type(const keyless_column *type, const void *data) {
    const size_t width = keyless_item_size(type);
    const item_type plain = plain_type(type);
    if (is_string(plain)) return (item_view){LAYOUT_STRINGS, plain, data, (ptrdiff_t)width, .width = width};
    if (type->length || width > sizeof(uint64_t))
        return (item_view){LAYOUT_FIXED, ITEM_BYTES, data, (ptrdiff_t)width, .width = width};
    return view_of_numbers(plain == ITEM_TYPED ? ITEM_INT : plain, data, width, (ptrdiff_t)width);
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

PyObject *item_object(const item_view *view, size_t index) {
    if (view->layout < LAYOUT_STRINGS) return from_number(word_at(view, view->layout, index), view->type);
    return from_string(string_at(view, view->layout, index), view->type);
}

// Writes uint64_t or keyless_bytes to `into`. The index or the view of a null may point anywhere, so it is not
// followed.
ALWAYS_INLINE void gather(const item_run *run, item_layout layout, const bool *is_null, size_t begin, size_t count,
                          void *restrict into) {
    const item_view items = run->items, indexes = run->indexes;
    const bool is_indexed = run->is_indexed;
    for (size_t i = 0; i < count; i++) {
        const bool is_skipped = is_null && is_null[begin + i];
        const size_t at = is_indexed ? word_at(&indexes, indexes.layout, begin + i) : begin + i;
        if (layout < LAYOUT_STRINGS)
            ((uint64_t *)into)[i] = is_skipped ? 0 : word_at(&items, layout, at);
        else
            ((keyless_bytes *)into)[i] = is_skipped ? (keyless_bytes){"", 0} : string_at(&items, layout, at);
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

static bool needs_floats(const item_run *run) {
    const item_type wanted = run->wanted == ITEM_TYPED ? plain_type(&run->type) : run->wanted;
    return wanted == ITEM_FLOAT && run->items.type != ITEM_FLOAT;
}

// Whether reading gives items that are neither uint64_t nor keyless_bytes.
static bool needs_packing(const item_run *run) { return run->wanted == ITEM_TYPED && !holds_strings(&run->type); }

static bool is_contiguous(const item_run *run) {
    const item_view *items = &run->items;
    return !run->is_indexed && items->stride == (ptrdiff_t)items->width && !items->is_big_endian && !needs_floats(run);
}

static const void *plain_words(const item_run *run) {
    const item_view *items = &run->items;
    const bool has_words = items->layout == LAYOUT_64 || items->layout == LAYOUT_STRINGS;
    return has_words && is_contiguous(run) && (uintptr_t)items->data % 8 == 0 ? item_at(items, 0) : NULL;
}

const void *plain_items(const item_run *run) {
    if (!needs_packing(run)) return plain_words(run);
    const item_view *items = &run->items;
    const bool is_packed = items->layout != LAYOUT_BITS && items->layout != LAYOUT_STRINGS;
    return is_packed && items->width == keyless_item_size(&run->type) && is_contiguous(run) ? item_at(items, 0) : NULL;
}

// The common layouts are passed as constants, which leaves no choice within the loop.
static void gather_any(const item_run *run, size_t begin, size_t count, void *into) {
    if (run->is_null && (run->is_indexed || run->items.layout == LAYOUT_VIEWS)) {
        gather(run, run->items.layout, run->is_null, begin, count, into);
        return;
    }
    switch (run->items.layout) {
    case LAYOUT_64: gather(run, LAYOUT_64, NULL, begin, count, into); break;
    case LAYOUT_SIGNED: gather(run, LAYOUT_SIGNED, NULL, begin, count, into); break;
    case LAYOUT_UNSIGNED: gather(run, LAYOUT_UNSIGNED, NULL, begin, count, into); break;
    case LAYOUT_OFFSETS_32: gather(run, LAYOUT_OFFSETS_32, NULL, begin, count, into); break;
    case LAYOUT_OFFSETS_64: gather(run, LAYOUT_OFFSETS_64, NULL, begin, count, into); break;
    case LAYOUT_VIEWS: gather(run, LAYOUT_VIEWS, NULL, begin, count, into); break;
    default: gather(run, run->items.layout, NULL, begin, count, into);
    }
}

const uint64_t *read_numbers(const item_run *run, size_t begin, size_t count, uint64_t *room) {
    const uint64_t *plain = plain_words(run);
    if (plain) return plain + begin;
    if (run->items.is_big_endian)
        gather_big_endian(&run->items, begin, count, room);
    else
        gather_any(run, begin, count, room);
    for (size_t i = 0; needs_floats(run) && i < count; i++) convert_integer(room + i, run->items.type, ITEM_FLOAT);
    return room;
}

static bool allocate_block(const item_run *run, block *room) {
    // A room may go on to the next chunk of a column, which may have more items, or wider ones.
    const size_t width = run->items.layout == LAYOUT_UCS4 ? run->items.width
                         : needs_packing(run)             ? keyless_item_size(&run->type)
                                                          : 0;
    const size_t most = least(BLOCK, run->count), size = most * (sizeof(keyless_bytes) + width) + 1;
    if (size > room->size) {
        free(room->items);
        room->items = malloc(size);
        room->size = room->items ? size : 0;
    }
    if (room->items) room->text = (char *)room->items + most * sizeof(keyless_bytes);
    return room->items;
}

static void pack_strings(const item_run *run, size_t begin, size_t count, block *room) {
    const size_t size = keyless_item_size(&run->type);
    const keyless_bytes *strings = room->items;
    gather_any(run, begin, count, room->items);
    for (size_t i = 0; i < count; i++)
        if (strings[i].size == size) // as all but nulls are
            memcpy(room->text + i * size, strings[i].data, size);
        else
            memset(room->text + i * size, 0, size);
}

// The package has checked that every number fits.
static void pack_numbers(const item_run *run, size_t begin, size_t count, block *room) {
    const size_t size = keyless_item_size(&run->type);
    item_run source = *run;
    source.wanted = needs_floats(run) ? ITEM_FLOAT : ITEM_UINT;
    if (run->items.type == ITEM_FLOAT && size < sizeof(double)) source.items.layout = LAYOUT_UNSIGNED; // keeps the bits
    const uint64_t *restrict words = read_numbers(&source, begin, count, room->items);
    void *restrict into = room->text;
    if (run->is_in_milliseconds)
        for (size_t i = 0; i < count; i++) ((int32_t *)into)[i] = (int32_t)((int64_t)words[i] / MILLISECONDS_PER_DAY);
    else if (size == sizeof(__int128))
        for (size_t i = 0; i < count; i++) ((__int128 *)into)[i] = (int64_t)words[i];
    else
        narrow_words(words, count, size, into);
}

void narrow_words(const uint64_t *restrict words, size_t count, size_t size, void *restrict into) {
    if (size == 8)
        memcpy(into, words, count * size);
    else if (size == 4)
        for (size_t i = 0; i < count; i++) ((uint32_t *)into)[i] = (uint32_t)words[i];
    else if (size == 2)
        for (size_t i = 0; i < count; i++) ((uint16_t *)into)[i] = (uint16_t)words[i];
    else
        for (size_t i = 0; i < count; i++) ((uint8_t *)into)[i] = (uint8_t)words[i];
}

const void *read_block(const item_run *run, size_t begin, size_t count, block *room, keyless_error *error) {
    const char *plain = plain_items(run);
    if (plain) return plain + begin * run->items.width;
    if (!allocate_block(run, room)) {
        *error = OUT_OF_MEMORY;
        return NULL;
    }
    if (needs_packing(run)) {
        (run->items.layout < LAYOUT_STRINGS ? pack_numbers : pack_strings)(run, begin, count, room);
        return room->text;
    }
    if (run->items.layout < LAYOUT_STRINGS) return read_numbers(run, begin, count, room->items);
    if (run->items.layout != LAYOUT_UCS4) {
        gather_any(run, begin, count, room->items);
    } else if (!encode_items(&run->items, begin, count, room)) {
        *error = (keyless_error){KEYLESS_ERROR_KEY, .message = "a string has a surrogate, which has no UTF-8"};
        return NULL;
    }
    return room->items;
}

bool read_arrays(const run_list *list, size_t begin, size_t count, block *rooms, keyless_array *arrays,
                 keyless_error *error) {
    for (size_t i = 0; i < list->count; i++) {
        const item_run *run = list->runs[i];
        const void *items = read_block(run, begin, count, rooms + i, error);
        if (!items) return false;
        arrays[i] = (keyless_array){items, run->is_null ? run->is_null + begin : NULL, &run->type};
    }
    return true;
}
