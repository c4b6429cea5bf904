#include "construct/methods.h"

#define METHODS(X)                                                                                                     \
    X(SWEEP, kl_sweep_method)                                                                                          \
    X(SLOTS, kl_sweep_method)                                                                                          \
    X(RIBBON, kl_ribbon_method)                                                                                        \
    X(PEEL, kl_peel_method)                                                                                            \
    X(BBHASH, kl_bbhash_method)                                                                                        \
    X(ENTROPY, kl_entropy_method)                                                                                      \
    X(CASCADE, kl_cascade_method)                                                                                      \
    X(SPLIT, kl_split_method)

#define DECLARE(METHOD, method) extern const kl_method method;
METHODS(DECLARE) // NOLINT(readability-redundant-declaration): two names may share a method

const kl_method *kl_method_of(keyless_method method) {
#define LIST(METHOD, method) [KEYLESS_METHOD_##METHOD] = &(method),
    static const kl_method *const methods[] = {METHODS(LIST)};
    return methods[method];
}
