package keyless;

/** What a table answers with. */
public enum Kind {
    // The order is that of keyless_kind, which counts from 1.

    /** The key's value. */
    MAP,
    /** Present or absent. */
    FILTER,
    /** The key's own number below the count of keys: a minimal perfect hash function. */
    MPHF
}
