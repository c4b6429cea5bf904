package keyless;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import java.util.Arrays;

/** Lays strings or boxed integers end to end, in buffers that serve a whole batch. */
final class KeyPacker {
    private static final int MOST_BYTES_PER_CHAR = 3;

    private int[] ends = {};
    private char[] chars = {};
    private byte[] bytes = {};
    private long[] integers = {};

    /**
     * Packs the keys from {@code first} on, while they have one type and fit a block. The block is
     * empty if the first key has another type than those, or is too long.
     */
    KeyBlock pack(Object[] keys, int first, int most) {
        if (isInteger(keys[first])) {
            return packIntegers(keys, first, most);
        }
        if (ends.length < most) {
            ends = new int[most];
        }
        boolean areBytes = keys[first] instanceof byte[];
        return areBytes ? packBytes(keys, first, most) : packText(keys, first, most);
    }

    static boolean isInteger(Object key) {
        return key instanceof Long || key instanceof Integer;
    }

    private KeyBlock packIntegers(Object[] keys, int first, int most) {
        if (integers.length < most) {
            integers = new long[most];
        }
        int size = 0;
        while (size < most && isInteger(keys[first + size])) {
            integers[size] = ((Number) keys[first + size]).longValue();
            size++;
        }
        return KeyBlock.ofIntegers(MemorySegment.ofArray(integers), Dtype.INT64, 0, size);
    }

    private KeyBlock packBytes(Object[] keys, int first, int most) {
        int size = 0;
        int total = 0;
        while (size < most
                && keys[first + size] instanceof byte[] key
                && key.length <= KeyBlock.MOST_BYTES - total) {
            reserveBytes(total + key.length);
            System.arraycopy(key, 0, bytes, total, key.length);
            total += key.length;
            ends[size++] = total;
        }
        return KeyBlock.ofStrings(bytes, ends, Dtype.BYTES, size);
    }

    private KeyBlock packText(Object[] keys, int first, int most) {
        // This loop does so little for a key that the cache misses of many keys overlap.
        int size = 0;
        int total = 0;
        while (size < most
                && keys[first + size] instanceof String key
                && key.length() <= KeyBlock.MOST_BYTES - total) {
            total += key.length();
            ends[size++] = total;
        }
        if (chars.length < total) {
            chars = new char[total + total / 4];
        }
        for (int i = 0, start = 0; i < size; start = ends[i++]) {
            ((String) keys[first + i]).getChars(0, ends[i] - start, chars, start);
        }
        if (!encodeAscii(total)) {
            encodeEach(size, total);
        }
        return KeyBlock.ofStrings(bytes, ends, Dtype.TEXT, size);
    }

    /** ASCII has a byte for each character, so one call encodes the block and the ends stay. */
    private boolean encodeAscii(int total) {
        reserveBytes(total);
        CharBuffer text = CharBuffer.wrap(chars, 0, total);
        return US_ASCII.newEncoder().encode(text, ByteBuffer.wrap(bytes), true).isUnderflow();
    }

    private void encodeEach(int size, int total) {
        reserveBytes(MOST_BYTES_PER_CHAR * total);
        CharsetEncoder encoder = UTF_8.newEncoder();
        CharBuffer text = CharBuffer.wrap(chars);
        ByteBuffer encoded = ByteBuffer.wrap(bytes);
        for (int i = 0; i < size; i++) {
            if (encoder.reset().encode(text.limit(ends[i]), encoded, true).isError()) {
                throw Utf8.loneSurrogate();
            }
            ends[i] = encoded.position();
        }
    }

    private void reserveBytes(int size) {
        if (bytes.length < size) {
            bytes = Arrays.copyOf(bytes, Math.max(size, 2 * bytes.length));
        }
    }
}
