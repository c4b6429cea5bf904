package keyless;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.UUID;

/** One column of one key, as C takes it. The C reader decides whether it can match the table's. */
record KeyField(Dtype dtype, int scale, boolean hasZone, byte[] bytes) {
    private static final int MOST_DECIMAL_DIGITS = 38;
    private static final String KEY_TYPES =
            "an integer, String, byte[], Boolean, BigDecimal, UUID, date, time, or a List of them";

    boolean hasTypeOf(KeyField other) {
        return dtype == other.dtype && scale == other.scale && hasZone == other.hasZone;
    }

    static KeyField[] split(Object key) {
        if (!(key instanceof List<?> tuple)) {
            return new KeyField[] {of(key)};
        }
        return tuple.stream().map(KeyField::of).toArray(KeyField[]::new);
    }

    private static KeyField of(Object item) {
        return switch (item) {
            case null -> throw new NullPointerException("a key is null, or holds a null");
            case String text -> plain(Dtype.TEXT, Utf8.encode(text));
            case byte[] bytes -> plain(Dtype.BYTES, bytes);
            case Long _, Integer _, Short _, Byte _ ->
                    plain(Dtype.INT64, word(((Number) item).longValue()));
            case Boolean flag -> plain(Dtype.BOOL, new byte[] {(byte) (flag ? 1 : 0)});
            case Character _ -> throw refuseChar();
            case BigInteger integer -> ofInteger(integer);
            case BigDecimal decimal -> ofDecimal(decimal);
            case UUID uuid -> ofUuid(uuid);
            case LocalDate date -> ofDate(date);
            case LocalDateTime time -> ofTime(time.toInstant(ZoneOffset.UTC), false);
            case Instant time -> ofTime(time, true);
            case OffsetDateTime time -> ofTime(time.toInstant(), true);
            case ZonedDateTime time -> ofTime(time.toInstant(), true);
            default ->
                    throw new IllegalArgumentException(
                            "a key cannot be a "
                                    + item.getClass().getTypeName()
                                    + "; use "
                                    + KEY_TYPES);
        };
    }

    /** Java widens a char to a number, so each call that takes a long has an overload for this. */
    static IllegalArgumentException refuseChar() {
        return new IllegalArgumentException("a key cannot be a char; pass a String or an integer");
    }

    private static KeyField plain(Dtype dtype, byte[] bytes) {
        return new KeyField(dtype, 0, false, bytes);
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static byte[] word(long number) {
        return buffer(Long.BYTES).putLong(number).array();
    }

    private static IllegalArgumentException outOfRange(Object key, String reason) {
        return new IllegalArgumentException("the key " + key + " is out of range: " + reason);
    }

    private static KeyField ofInteger(BigInteger integer) {
        if (integer.bitLength() < Long.SIZE) {
            return plain(Dtype.INT64, word(integer.longValue()));
        }
        if (integer.bitLength() == Long.SIZE && integer.signum() > 0) {
            return plain(Dtype.UINT64, word(integer.longValue()));
        }
        throw outOfRange(
                integer, "an integer has 64 bits; for a column of decimals, pass a BigDecimal");
    }

    private static KeyField ofDecimal(BigDecimal key) {
        BigDecimal decimal = fits(key) ? key : key.stripTrailingZeros();
        if (!fits(decimal)) {
            throw outOfRange(key, "a decimal has up to " + MOST_DECIMAL_DIGITS + " digits");
        }
        int scale = Math.max(decimal.scale(), 0);
        BigInteger units = decimal.setScale(scale).unscaledValue();
        long upper = units.shiftRight(Long.SIZE).longValue();
        byte[] bytes = buffer(2 * Long.BYTES).putLong(units.longValue()).putLong(upper).array();
        return new KeyField(Dtype.DECIMAL, scale, false, bytes);
    }

    private static boolean fits(BigDecimal decimal) {
        long digits = (long) decimal.precision() - Math.min(decimal.scale(), 0);
        return digits <= MOST_DECIMAL_DIGITS && decimal.scale() <= MOST_DECIMAL_DIGITS;
    }

    private static KeyField ofUuid(UUID uuid) {
        ByteBuffer bytes = ByteBuffer.allocate(2 * Long.BYTES);
        bytes.putLong(uuid.getMostSignificantBits()).putLong(uuid.getLeastSignificantBits());
        return plain(Dtype.UUID, bytes.array());
    }

    private static KeyField ofDate(LocalDate date) {
        long days = date.toEpochDay();
        if (days != (int) days) {
            throw outOfRange(date, "a date counts its days in 32 bits");
        }
        return plain(Dtype.DATE, buffer(Integer.BYTES).putInt((int) days).array());
    }

    /** Takes the finest unit whose count fits, so that most batches have one unit throughout. */
    private static KeyField ofTime(Instant time, boolean hasZone) {
        BigDecimal seconds =
                BigDecimal.valueOf(time.getEpochSecond())
                        .add(BigDecimal.valueOf(time.getNano(), 9));
        for (int scale = 9; scale >= 0 && time.getNano() % Items.nanosIn(scale) == 0; scale -= 3) {
            BigInteger count = seconds.setScale(scale).unscaledValue();
            if (count.bitLength() < Long.SIZE) {
                return new KeyField(Dtype.TIMESTAMP, scale, hasZone, word(count.longValue()));
            }
        }
        throw outOfRange(time, "64 bits cannot count so far in so fine a unit");
    }
}
