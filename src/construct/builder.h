// The two ends of a build, for the steps of a cluster build to share.
#ifndef KL_CONSTRUCT_BUILDER_H
#define KL_CONSTRUCT_BUILDER_H

#include "records/passes.h"

// `arrays` is NULL unless the source reads the caller's arrays.
keyless_status kl_new_builder(const keyless_options *given, keyless_source source, const keyless_batch *arrays,
                              keyless_builder **result, keyless_error *error);

// Has `write` fill in the table's image, and delivers that to the output.
typedef bool kl_image_fn(void *context, keyless_builder *builder, kl_blob *image);
keyless_status kl_finish_builder(keyless_builder *builder, kl_image_fn *write, void *context, keyless_output *output,
                                 keyless_error *error);

#endif
