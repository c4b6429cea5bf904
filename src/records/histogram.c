#include "records/histogram.h"

// The place of the first bar that has at least this count.
static size_t find_bar(const kl_bar *bars, size_t size, uint64_t count) {
    size_t low = 0;
    while (low < size) {
        const size_t middle = low + (size - low) / 2;
        if (bars[middle].count < count)
            low = middle + 1;
        else
            size = middle;
    }
    return low;
}

void kl_add_bar(kl_histogram *histogram, kl_bar bar) {
    pthread_mutex_lock(&histogram->lock);
    kl_bar *bars = (kl_bar *)histogram->bars.bytes;
    const size_t size = histogram->bars.size / sizeof bar, at = find_bar(bars, size, bar.count);
    if (at < size && bars[at].count == bar.count) {
        bars[at].keys += bar.keys;
    } else if (kl_blob_append(&histogram->bars, &bar, sizeof bar)) {
        bars = (kl_bar *)histogram->bars.bytes;
        memmove(bars + at + 1, bars + at, (size - at) * sizeof bar);
        bars[at] = bar;
    }
    pthread_mutex_unlock(&histogram->lock);
}

void kl_report_histogram(const kl_histogram *histogram, const keyless_options *options) {
    const kl_bar *bars = (const kl_bar *)histogram->bars.bytes;
    for (size_t i = 0; options->histogram && i < histogram->bars.size / sizeof *bars; i++)
        options->histogram(options->histogram_context, bars[i].count, bars[i].keys);
}
