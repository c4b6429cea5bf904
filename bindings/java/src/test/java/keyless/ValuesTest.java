package keyless;

import static java.lang.foreign.MemorySegment.ofArray;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static keyless.CaseItems.comparable;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.math.BigInteger;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ValuesTest {
    private static void assertAllThrow(Class<? extends Throwable> type, Executable... calls) {
        Stream.of(calls).forEach(call -> assertThrows(type, call));
    }

    @Test
    void aTableGivesOnlyTheAnswersOfItsKind() throws IOException {
        try (Table filter = Golden.open("filter-default");
                Table map = Golden.open("peel-map")) {
            assertAllThrow(
                    UnsupportedOperationException.class,
                    filter::longs,
                    filter::rows,
                    () -> filter.values("a", Object.class),
                    () -> filter.index(1),
                    () -> map.index(1),
                    () -> map.index(BigInteger.ONE),
                    () -> map.indexMany(Keys.of(1)));
        }
    }

    @Test
    void aColumnMustExistAndFitTheType() throws IOException {
        try (Table table = Golden.open("columns-every-type")) {
            assertAllThrow(
                    IllegalArgumentException.class,
                    table::longs,
                    () -> table.longs("none"),
                    () -> table.longs(-1),
                    () -> table.longs(table.valueColumns().size()),
                    () -> table.longs("uint64"),
                    () -> table.longs("float32"),
                    () -> table.unsignedLongs("int8"),
                    () -> table.doubles("int64"),
                    () -> table.doubles("vector"),
                    () -> table.values("uint32", Integer.class),
                    () -> table.values("uint64", Long.class),
                    () -> table.values("float64", Float.class),
                    () -> table.values("bytes", String.class),
                    () -> table.values("local", Instant.class));
        }
    }

    @Test
    void otherClassesThatFitGiveTheSameNumbers() throws IOException {
        try (Table table = Golden.open("columns-every-type")) {
            for (Object key : Golden.members("columns-every-type")) {
                Row row = table.rows().get(key);
                Integer small = table.values("int32", Integer.class).get(key);
                Float narrow = table.values("float32", Float.class).get(key);
                assertEquals(row.get("int32"), small == null ? null : small.longValue());
                assertEquals(row.get("float32"), narrow == null ? null : narrow.doubleValue());
                assertEquals(
                        row.get("int64"),
                        comparable(table.values("int64", BigInteger.class).get(key)));
            }
        }
    }

    @Test
    void nullAndAbsentAreToldApart() throws IOException {
        try (Table table = Golden.open("columns-lone-float-null")) {
            Values<Double> values = table.values(Double.class);
            Object key =
                    Golden.members("columns-lone-float-null").stream()
                            .filter(member -> values.get(member) == null)
                            .findFirst()
                            .orElseThrow();
            assertNull(values.getOrDefault(key, 1.5));
            assertThrows(NullPointerException.class, () -> table.doubles().getOrDefault(key, 1.5));
            assertEquals(1.5, values.getOrDefault(12345, 1.5));
            assertEquals(1.5, table.doubles().getOrDefault(12345, 1.5));
            assertAllThrow(
                    NoSuchElementException.class,
                    () -> values.get(12345),
                    () -> table.doubles().get(12345));
        }
    }

    @Test
    void longBatchesOfValuesAgreeWithSingleKeys() throws IOException {
        List<Object> keys =
                Collections.nCopies(80, Golden.members("columns-every-type")).stream()
                        .flatMap(List::stream)
                        .toList();
        Keys batch = Keys.of(keys.stream().mapToLong(key -> (Long) key).toArray());
        assertTrue(batch.size() > KeyBlock.MOST_KEYS);
        try (Table table = Golden.open("columns-every-type")) {
            List<Row> rows = keys.stream().map(table.rows()::get).toList();
            assertEquals(comparable(rows), comparable(table.rows().getMany(batch).values()));
            assertArrayEquals(
                    rows.stream()
                            .mapToLong(row -> row.get("int16") instanceof Long n ? n : 0)
                            .toArray(),
                    table.longs("int16").getMany(batch).values());
            assertArrayEquals(
                    rows.stream()
                            .mapToDouble(row -> row.get("float16") instanceof Double n ? n : 0)
                            .toArray(),
                    table.doubles("float16").getMany(batch).values());
        }
    }

    @Test
    void textThatIsNotUtf8IsAnErrorButReadsAsBytes() throws IOException {
        Object key = Golden.members("columns-strings").getFirst();
        byte[] bytes = Files.readAllBytes(Golden.path("columns-strings"));
        byte[] text;
        try (Table table = Table.fromBytes(bytes)) {
            text = table.values("link", byte[].class).get(key);
        }
        int at = new String(bytes, ISO_8859_1).indexOf(new String(text, ISO_8859_1));
        bytes[at] = (byte) 0xff;
        text[0] = (byte) 0xff;
        assertThrows(IOException.class, () -> Table.fromBytes(bytes));
        try (Table table = Table.fromBytes(bytes, Table.Option.SKIP_CHECKSUM)) {
            assertThrows(
                    UncheckedIOException.class, () -> table.values("link", String.class).get(key));
            assertArrayEquals(text, table.values("link", byte[].class).get(key));
        }
    }

    /** Decodes the second of two vectors of two numbers. No golden file has these types. */
    private static Object secondVector(Dtype dtype, MemorySegment items) {
        var column = new Column("", dtype, "", 0, 0, 2, "", false);
        return Items.decoder(null, column, Object.class).decode(items, 1);
    }

    @Test
    void vectorsOfEveryTypeKeepTheirNumbers() {
        MemorySegment bytes = ofArray(new byte[] {9, 9, -1, 0});
        MemorySegment shorts = ofArray(new short[] {9, 9, -16384, 0});
        MemorySegment ints = ofArray(new int[] {9, 9, -1, 0});
        MemorySegment longs = ofArray(new long[] {9, 9, -1, 0});
        MemorySegment doubles = ofArray(new double[] {9, 9, 0.1, 0});
        assertArrayEquals(new boolean[] {true, false}, (boolean[]) secondVector(Dtype.BOOL, bytes));
        assertArrayEquals(new byte[] {-1, 0}, (byte[]) secondVector(Dtype.INT8, bytes));
        assertArrayEquals(new int[] {255, 0}, (int[]) secondVector(Dtype.UINT8, bytes));
        assertArrayEquals(new int[] {-16384, 0}, (int[]) secondVector(Dtype.INT16, shorts));
        assertArrayEquals(new int[] {49152, 0}, (int[]) secondVector(Dtype.UINT16, shorts));
        assertArrayEquals(new float[] {-2, 0}, (float[]) secondVector(Dtype.FLOAT16, shorts));
        assertArrayEquals(new int[] {-1, 0}, (int[]) secondVector(Dtype.INT32, ints));
        assertArrayEquals(new long[] {0xffffffffL, 0}, (long[]) secondVector(Dtype.UINT32, ints));
        assertArrayEquals(new long[] {-1, 0}, (long[]) secondVector(Dtype.INT64, longs));
        assertArrayEquals(new double[] {0.1, 0}, (double[]) secondVector(Dtype.FLOAT64, doubles));
        BigInteger[] unsigned = {new BigInteger("18446744073709551615"), BigInteger.ZERO};
        assertArrayEquals(unsigned, (BigInteger[]) secondVector(Dtype.UINT64, longs));
    }
}
