// The two ends of a build, for the steps of a cluster build to share.
#ifndef KL_CONSTRUCT_BUILDER_H
#define KL_CONSTRUCT_BUILDER_H

#include "records/passes.h"

// `count` is that of the caller's arrays, or UINT64_MAX for any other source.
keyless_status kl_new_builder(const keyless_options *given, keyless_source source, uint64_t count,
                              keyless_builder **result, keyless_error *error);

// Has `write` fill in the table's image, and delivers that to the output.
typedef bool kl_image_fn(keyless_builder *builder, kl_blob *image);
keyless_status kl_finish_builder(keyless_builder *builder, kl_image_fn *write, keyless_output *output,
                                 keyless_error *error);

#endif
