package keyless;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.UUID;
import java.util.stream.IntStream;

/** Turns the items that C writes for a value column into Java's values. */
final class Items {
    /** Gives item {@code i} as an object. */
    interface Decoder {
        Object decode(MemorySegment items, long i);
    }

    private Items() {}

    /** The class that a column's values have unless the caller asks for another. */
    static Class<?> naturalType(Column column) {
        boolean isVector = column.length() > 0;
        return switch (column.dtype()) {
            case BOOL -> isVector ? boolean[].class : Boolean.class;
            case INT8 -> isVector ? byte[].class : Long.class;
            case INT16, INT32, UINT8, UINT16 -> isVector ? int[].class : Long.class;
            case INT64, UINT32 -> isVector ? long[].class : Long.class;
            case UINT64 -> isVector ? BigInteger[].class : BigInteger.class;
            case FLOAT16, FLOAT32 -> isVector ? float[].class : Double.class;
            case FLOAT64 -> isVector ? double[].class : Double.class;
            case TEXT, HEX, KMER -> String.class;
            case BYTES -> byte[].class;
            case DATE -> LocalDate.class;
            case TIMESTAMP -> column.timeZone().isEmpty() ? LocalDateTime.class : Instant.class;
            case DURATION -> Duration.class;
            case DECIMAL -> BigDecimal.class;
            case UUID -> UUID.class;
        };
    }

    /** Refuses a type that would not hold every value of the column's type exactly. */
    static Decoder decoder(Reader reader, Column column, Class<?> type) {
        Dtype dtype = column.dtype();
        boolean isVector = column.length() > 0;
        if (type.isAssignableFrom(naturalType(column))) {
            return isVector
                    ? vectorDecoder(dtype, column.length())
                    : naturalDecoder(reader, column);
        }
        if (type == Integer.class && !isVector && dtype.fitsInt()) {
            return (items, i) -> (int) integer(dtype, items, i);
        }
        if (type == BigInteger.class && !isVector && dtype.fitsLong()) {
            return (items, i) -> BigInteger.valueOf(integer(dtype, items, i));
        }
        if (type == Float.class && !isVector && dtype.isFloat() && dtype != Dtype.FLOAT64) {
            return (items, i) -> (float) real(dtype, items, i);
        }
        if (type == byte[].class && dtype == Dtype.TEXT) {
            return (items, i) -> string(reader, items, i);
        }
        throw column.cannotReadAs(type.getSimpleName());
    }

    private static Decoder naturalDecoder(Reader reader, Column column) {
        Dtype dtype = column.dtype();
        int scale = column.scale();
        return switch (dtype) {
            case BOOL -> (items, i) -> items.get(JAVA_BYTE, i) != 0;
            case INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32 ->
                    (items, i) -> integer(dtype, items, i);
            case UINT64 -> Items::unsigned;
            case FLOAT16, FLOAT32, FLOAT64 -> (items, i) -> real(dtype, items, i);
            case TEXT, HEX, KMER -> (items, i) -> Utf8.decode(string(reader, items, i));
            case BYTES -> (items, i) -> string(reader, items, i);
            case DATE -> (items, i) -> LocalDate.ofEpochDay(items.getAtIndex(JAVA_INT, i));
            case TIMESTAMP -> timestampDecoder(column);
            case DURATION -> (items, i) -> duration(items, i, scale);
            case DECIMAL -> (items, i) -> decimal(items, i, scale);
            case UUID -> Items::uuid;
        };
    }

    private static Decoder timestampDecoder(Column column) {
        boolean hasZone = !column.timeZone().isEmpty();
        return (items, i) -> {
            Instant time = Instant.EPOCH.plus(duration(items, i, column.scale()));
            return hasZone ? time : LocalDateTime.ofInstant(time, ZoneOffset.UTC);
        };
    }

    private static Decoder vectorDecoder(Dtype dtype, int length) {
        return (items, i) -> vector(dtype, items, i * length, length);
    }

    private static Object vector(Dtype dtype, MemorySegment items, long first, int length) {
        return switch (dtype) {
            case INT8 -> items.asSlice(first, length).toArray(JAVA_BYTE);
            case FLOAT32 -> items.asSlice(first * 4, length * 4L).toArray(JAVA_FLOAT);
            case FLOAT64 -> items.asSlice(first * 8, length * 8L).toArray(JAVA_DOUBLE);
            case FLOAT16 -> halves(items, first, length);
            case BOOL -> flags(items, first, length);
            case UINT64 ->
                    IntStream.range(0, length)
                            .mapToObj(j -> unsigned(items, first + j))
                            .toArray(BigInteger[]::new);
            case INT64, UINT32 ->
                    IntStream.range(0, length)
                            .mapToLong(j -> integer(dtype, items, first + j))
                            .toArray();
            default ->
                    IntStream.range(0, length)
                            .map(j -> (int) integer(dtype, items, first + j))
                            .toArray();
        };
    }

    private static float[] halves(MemorySegment items, long first, int length) {
        float[] vector = new float[length];
        for (int j = 0; j < length; j++) {
            vector[j] = Float.float16ToFloat(items.getAtIndex(JAVA_SHORT, first + j));
        }
        return vector;
    }

    private static boolean[] flags(MemorySegment items, long first, int length) {
        boolean[] vector = new boolean[length];
        for (int j = 0; j < length; j++) {
            vector[j] = items.get(JAVA_BYTE, first + j) != 0;
        }
        return vector;
    }

    /** A uint64 comes as its bits. */
    static long integer(Dtype dtype, MemorySegment items, long i) {
        return switch (dtype) {
            case INT8 -> items.get(JAVA_BYTE, i);
            case INT16 -> items.getAtIndex(JAVA_SHORT, i);
            case INT32 -> items.getAtIndex(JAVA_INT, i);
            case UINT8 -> Byte.toUnsignedLong(items.get(JAVA_BYTE, i));
            case UINT16 -> Short.toUnsignedLong(items.getAtIndex(JAVA_SHORT, i));
            case UINT32 -> Integer.toUnsignedLong(items.getAtIndex(JAVA_INT, i));
            default -> items.getAtIndex(JAVA_LONG, i);
        };
    }

    static double real(Dtype dtype, MemorySegment items, long i) {
        return switch (dtype) {
            case FLOAT16 -> Float.float16ToFloat(items.getAtIndex(JAVA_SHORT, i));
            case FLOAT32 -> items.getAtIndex(JAVA_FLOAT, i);
            default -> items.getAtIndex(JAVA_DOUBLE, i);
        };
    }

    private static BigInteger unsigned(MemorySegment items, long i) {
        long bits = items.getAtIndex(JAVA_LONG, i);
        BigInteger lower = BigInteger.valueOf(bits & Long.MAX_VALUE);
        return bits < 0 ? lower.setBit(Long.SIZE - 1) : lower;
    }

    private static byte[] string(Reader reader, MemorySegment items, long i) {
        return reader.copyString(firstWord(items, i), secondWord(items, i));
    }

    /** The nanoseconds in a unit of 10^-scale seconds. */
    static int nanosIn(int scale) {
        return Math.powExact(10, 9 - scale);
    }

    private static Duration duration(MemorySegment items, long i, int scale) {
        long count = items.getAtIndex(JAVA_LONG, i);
        int perSecond = Math.powExact(10, scale);
        return Duration.ofSeconds(count / perSecond, count % perSecond * nanosIn(scale));
    }

    private static BigDecimal decimal(MemorySegment items, long i, int scale) {
        long lower = firstWord(items, i);
        long upper = secondWord(items, i);
        if (upper == lower >> 63) {
            return BigDecimal.valueOf(lower, scale);
        }
        byte[] units = ByteBuffer.allocate(2 * Long.BYTES).putLong(upper).putLong(lower).array();
        return new BigDecimal(new BigInteger(units), scale);
    }

    private static UUID uuid(MemorySegment items, long i) {
        return new UUID(
                Long.reverseBytes(firstWord(items, i)), Long.reverseBytes(secondWord(items, i)));
    }

    private static long firstWord(MemorySegment items, long i) {
        return items.getAtIndex(JAVA_LONG, 2 * i);
    }

    private static long secondWord(MemorySegment items, long i) {
        return items.getAtIndex(JAVA_LONG, 2 * i + 1);
    }
}
