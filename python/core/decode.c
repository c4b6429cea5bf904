// Reading a block of a column, whatever its layout.
#include "column.h"

#include <stdatomic.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// NumPy's arrays need not be aligned.
#define LOAD(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))

item_view view_of_numbers(item_sort sort, const void *data, size_t width, ptrdiff_t stride) {
    const item_layout narrow = sort == SORT_FLOAT ? LAYOUT_FLOAT32 : sort == SORT_INT ? LAYOUT_SIGNED : LAYOUT_UNSIGNED;
    return (item_view){width == 8 ? LAYOUT_64 : narrow, sort, data, stride, .width = width};
}

ALWAYS_INLINE const char *item_at(const item_view *view, size_t i) {
    return view->data + (ptrdiff_t)(view->first + i) * view->stride;
}

ALWAYS_INLINE uint64_t word_at(const item_view *view, item_layout layout, size_t i) {
    const char *at = item_at(view, i);
    const size_t width = view->width, bit = view->first + i;
    switch (layout) {
    case LAYOUT_64: return LOAD(uint64_t, at);
    case LAYOUT_SIGNED:
        return (uint64_t)(width == 4 ? LOAD(int32_t, at) : width == 2 ? LOAD(int16_t, at) : (int8_t)*at);
    case LAYOUT_UNSIGNED: return width == 4 ? LOAD(uint32_t, at) : width == 2 ? LOAD(uint16_t, at) : (uint8_t)*at;
    case LAYOUT_FLOAT32: return LOAD(uint64_t, &(double){LOAD(float, at)});
    default: return (uint8_t)view->data[bit / 8] >> bit % 8 & 1;
    }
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

ALWAYS_INLINE void gather(const column *self, item_layout layout, size_t begin, size_t count, block *into) {
    const item_view items = self->items, indexes = self->indexes;
    const bool is_indexed = self->is_indexed;
    for (size_t i = 0; i < count; i++) {
        const size_t at = is_indexed ? word_at(&indexes, indexes.layout, begin + i) : begin + i;
        if (layout < LAYOUT_STRINGS)
            into->words[i] = word_at(&items, layout, at);
        else
            into->strings[i] = string_at(&items, layout, at);
    }
}

// Returns the end of the UTF-8, or NULL for a code point that has none.
static char *encode_item(const char *restrict points, size_t length, char *restrict to) {
    uint32_t all = 0;
    for (size_t i = 0; i < length; i++) { // a loop that vectorises, and is the whole job for ASCII
        const uint32_t point = LOAD(uint32_t, points + 4 * i);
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
        const uint32_t point = LOAD(uint32_t, points + 4 * i);
        if (point > 0x10ffff || point >> 11 == 0xd800 >> 11) return NULL;
        unsigned more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        *to++ = (char)((more ? 0xff80u >> more : 0) | point >> 6 * more);
        while (more--) *to++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    }
    return to;
}

static bool encode_items(const column *self, size_t begin, size_t count, block *into, keyless_error *error) {
    const size_t width = self->items.width;
    if (!into->text) into->text = malloc(least(BLOCK, self->count) * width + 1);
    char *next = into->text;
    for (size_t i = 0; next && i < count; i++) {
        char *start = next;
        next = encode_item(item_at(&self->items, begin + i), width / 4, start);
        if (next) into->strings[i] = (keyless_bytes){start, (size_t)(next - start)};
    }
    if (!into->text)
        *error = (keyless_error){KEYLESS_ERROR_MEMORY, .message = "out of memory"};
    else if (!next)
        *error = (keyless_error){KEYLESS_ERROR_ARGUMENT, .message = "a string has a surrogate, which has no UTF-8"};
    return next;
}

static bool needs_floats(const column *self) { return self->wanted == SORT_FLOAT && self->items.sort != SORT_FLOAT; }

const void *plain_items(const column *self) {
    const item_view *items = &self->items;
    const bool is_plain = (items->layout == LAYOUT_64 || items->layout == LAYOUT_STRINGS) && !self->is_indexed &&
                          items->stride == (ptrdiff_t)items->width && (uintptr_t)items->data % 8 == 0;
    return is_plain && !needs_floats(self) ? item_at(items, 0) : NULL;
}

const void *read_block(const column *self, size_t begin, size_t count, block *into, keyless_error *error) {
    const char *plain = plain_items(self);
    if (plain) return plain + begin * self->items.width;
    switch (self->items.layout) { // a constant layout leaves no choice within the loop
    case LAYOUT_UCS4: return encode_items(self, begin, count, into, error) ? into : NULL;
    case LAYOUT_64: gather(self, LAYOUT_64, begin, count, into); break;
    case LAYOUT_SIGNED: gather(self, LAYOUT_SIGNED, begin, count, into); break;
    case LAYOUT_UNSIGNED: gather(self, LAYOUT_UNSIGNED, begin, count, into); break;
    case LAYOUT_OFFSETS_32: gather(self, LAYOUT_OFFSETS_32, begin, count, into); break;
    case LAYOUT_OFFSETS_64: gather(self, LAYOUT_OFFSETS_64, begin, count, into); break;
    default: gather(self, self->items.layout, begin, count, into);
    }
    for (size_t i = 0; needs_floats(self) && i < count; i++)
        convert_integer(into->words + i, self->items.sort, SORT_FLOAT);
    return into;
}

bool note_error(first_error *first, const keyless_error *error) {
    if (error->status && !atomic_exchange(&first->is_set, true)) first->error = *error;
    return !error->status;
}
