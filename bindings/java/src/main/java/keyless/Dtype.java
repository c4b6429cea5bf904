package keyless;

/** The type that a column's keys or values had at their source. */
public enum Dtype {
    // The order is that of keyless_dtype, which counts from 1.
    BOOL,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    TEXT,
    BYTES,
    DATE,
    TIMESTAMP,
    DURATION,
    DECIMAL,
    UUID,
    HEX,
    KMER;

    static Dtype ofCode(long code) {
        return values()[(int) code - 1];
    }

    int code() {
        return ordinal() + 1;
    }

    boolean isSigned() {
        return compareTo(INT8) >= 0 && compareTo(INT64) <= 0;
    }

    boolean isUnsigned() {
        return compareTo(UINT8) >= 0 && compareTo(UINT64) <= 0;
    }

    boolean isInteger() {
        return isSigned() || isUnsigned();
    }

    boolean fitsLong() {
        return isInteger() && this != UINT64;
    }

    boolean fitsInt() {
        return fitsLong() && this != INT64 && this != UINT32;
    }

    boolean isFloat() {
        return this == FLOAT16 || this == FLOAT32 || this == FLOAT64;
    }

    boolean isString() {
        return this == TEXT || this == BYTES;
    }
}
