package keyless;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** The items in the shared list of cases, as Java's values. */
final class CaseItems {
    private CaseItems() {}

    static Object parse(String item) {
        String[] parts = item.split(":", -1);
        String last = parts[parts.length - 1];
        return switch (parts[0]) {
            case "null" -> null;
            case "bool" -> last.equals("1");
            case "int" -> comparable(new BigInteger(last));
            case "float" -> real(last);
            case "vector" -> Arrays.stream(last.split(",")).map(CaseItems::real).toList();
            case "text" -> new String(HexFormat.of().parseHex(last), UTF_8);
            case "bytes" -> HexFormat.of().parseHex(last);
            case "uuid" ->
                    new UUID(
                            HexFormat.fromHexDigitsToLong(last, 0, 16),
                            HexFormat.fromHexDigitsToLong(last, 16, 32));
            case "date" -> LocalDate.ofEpochDay(Long.parseLong(last));
            case "local" ->
                    LocalDateTime.ofInstant(Instant.EPOCH.plus(duration(parts)), ZoneOffset.UTC);
            case "instant" -> Instant.EPOCH.plus(duration(parts));
            case "duration" -> duration(parts);
            case "decimal" -> decimal(parts);
            default -> throw new AssertionError("unknown item " + item);
        };
    }

    static Object key(List<String> items) {
        return items.size() == 1
                ? parse(items.getFirst())
                : items.stream().map(CaseItems::parse).toList();
    }

    /** Gives equal values one form, which equals compares by content. */
    static Object comparable(Object value) {
        return switch (value) {
            case byte[] bytes -> ByteBuffer.wrap(bytes);
            case float[] vector ->
                    IntStream.range(0, vector.length).mapToObj(i -> (double) vector[i]).toList();
            case double[] vector -> Arrays.stream(vector).boxed().toList();
            case BigInteger integer when integer.bitLength() < Long.SIZE -> integer.longValue();
            case List<?> row -> row.stream().map(CaseItems::comparable).toList();
            case null, default -> value;
        };
    }

    private static double real(String bits) {
        return Double.longBitsToDouble(HexFormat.fromHexDigitsToLong(bits));
    }

    private static BigDecimal decimal(String[] parts) {
        return new BigDecimal(new BigInteger(parts[2]), Integer.parseInt(parts[1]));
    }

    private static Duration duration(String[] parts) {
        BigDecimal seconds = decimal(parts);
        BigDecimal whole = seconds.setScale(0, RoundingMode.FLOOR);
        return Duration.ofSeconds(
                whole.longValueExact(), seconds.subtract(whole).movePointRight(9).longValueExact());
    }
}
