// Choosing among the copies of a kernel. A *_kernel.c file is compiled once per instruction set, and names what it
// exports with KL_KERNEL.
#ifndef KL_OS_ISA_H
#define KL_OS_ISA_H

typedef enum kl_isa { KL_ISA_PORTABLE, KL_ISA_AVX2, KL_ISA_AVX512 } kl_isa;

// The best that this CPU has, unless KEYLESS_CPU names a lesser one: portable or avx2.
kl_isa kl_best_isa(void);

#define KL_JOIN_EXPANDED(name, isa) name##_##isa
#define KL_JOIN(name, isa) KL_JOIN_EXPANDED(name, isa)
#define KL_KERNEL(name) KL_JOIN(name, KL_ISA)

#if defined(__x86_64__)
#define KL_DECLARE_KERNEL(type, name) extern type name##_portable, name##_avx2, name##_avx512
#define KL_PICK_KERNEL(isa, name)                                                                                      \
    ((isa) == KL_ISA_AVX512 ? &name##_avx512 : (isa) == KL_ISA_AVX2 ? &name##_avx2 : &name##_portable)
#else
#define KL_DECLARE_KERNEL(type, name) extern type name##_portable
#define KL_PICK_KERNEL(isa, name) ((void)(isa), &name##_portable)
#endif

#endif
