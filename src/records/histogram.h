// How many keys have each number of records.
#ifndef KL_RECORDS_HISTOGRAM_H
#define KL_RECORDS_HISTOGRAM_H

#include "records/blob.h"

typedef struct kl_bar {
    uint64_t count, keys;
} kl_bar;

typedef struct kl_histogram {
    kl_blob bars; // in memory, in ascending order of count
    pthread_mutex_t lock;
} kl_histogram;

// Any thread may call this. It fails the job if there is no memory.
void kl_add_bar(kl_histogram *histogram, kl_bar bar);

// Makes the calls to options->histogram, if that is set.
void kl_report_histogram(const kl_histogram *histogram, const keyless_options *options);

#endif
