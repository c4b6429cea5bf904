package keyless;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeysTest {
    private static final int SEVERAL_BLOCKS = 3 * KeyBlock.MOST_KEYS + 5;

    private static void assertRefused(Table table, Object key) {
        assertThrows(IllegalArgumentException.class, () -> table.contains(key));
        assertThrows(
                IllegalArgumentException.class, () -> table.containsMany(Keys.of(List.of(key))));
    }

    @Test
    void longBatchesOfIntegersAgreeWithSingleKeys() throws IOException {
        int[] ints = new Random(1).ints(SEVERAL_BLOCKS).toArray();
        long[] longs = Arrays.stream(ints).asLongStream().toArray();
        try (Table table = Golden.open("sweep-level")) {
            long[] expected = Arrays.stream(longs).map(table::index).toArray();
            assertArrayEquals(expected, table.indexMany(Keys.of(longs)));
            assertArrayEquals(expected, table.indexMany(Keys.of(ints)));
            assertArrayEquals(
                    expected, table.indexMany(Keys.of(Arrays.stream(ints).boxed().toList())));
        }
    }

    @Test
    void longBatchesOfAnyStringsAgreeWithTheirBytes() throws IOException {
        String[] keys =
                IntStream.range(0, SEVERAL_BLOCKS).mapToObj(i -> "key" + i).toArray(String[]::new);
        keys[0] = "";
        keys[10] = "a".repeat(KeyBlock.MOST_BYTES + 1);
        keys[20] = "語".repeat(KeyBlock.MOST_BYTES);
        keys[3000] = "Zoë 😀 \0?";
        List<byte[]> bytes = Arrays.stream(keys).map(key -> key.getBytes(UTF_8)).toList();
        List<Object> mixed =
                IntStream.range(0, keys.length)
                        .mapToObj(i -> i % 7 == 0 ? bytes.get(i) : (Object) keys[i])
                        .toList();
        try (Table table = Golden.open("bbhash-ranks-64")) {
            long[] expected = bytes.stream().mapToLong(table::index).toArray();
            assertArrayEquals(expected, Arrays.stream(keys).mapToLong(table::index).toArray());
            assertArrayEquals(expected, table.indexMany(Keys.of(keys)));
            assertArrayEquals(expected, table.indexMany(Keys.of(bytes)));
            assertArrayEquals(expected, table.indexMany(Keys.of(mixed)));
        }
    }

    @Test
    void anEmptyBatchHasNoAnswers() throws IOException {
        try (Table table = Golden.open("columns-every-type")) {
            assertEquals(0, table.containsMany(Keys.of(new long[0])).length);
            assertEquals(List.of(), table.rows().getMany(Keys.of(List.of())).values());
        }
    }

    @Test
    void aLoneSurrogateIsRefused() throws IOException {
        try (Table table = Golden.open("ribbon-8")) {
            assertRefused(table, "a\ud83d");
            assertRefused(table, "\ude00a");
            assertRefused(table, List.of("\ud83d"));
            assertThrows(
                    IllegalArgumentException.class,
                    () -> table.containsMany(Keys.of("a\ud83d", "\ude00b")));
        }
    }

    @Test
    void keysOfOtherTypesOrOutOfRangeAreRefused() throws IOException {
        try (Table table = Golden.open("filter-default")) {
            assertRefused(table, 1.5);
            assertRefused(table, new long[] {1});
            assertRefused(table, List.of());
            assertRefused(table, Collections.nCopies(40, 1));
            assertRefused(table, BigInteger.TWO.pow(64));
            assertRefused(table, BigInteger.valueOf(Long.MIN_VALUE).subtract(BigInteger.ONE));
            assertRefused(table, new BigDecimal("1e999999999"));
            assertRefused(table, new BigDecimal("1e-39"));
            assertThrows(NullPointerException.class, () -> table.contains(null));
            assertThrows(
                    NullPointerException.class,
                    () -> table.containsMany(Keys.of(Arrays.asList(1, null))));
        }
        try (Table table = Golden.open("columns-lone-null")) {
            assertRefused(table, LocalDate.MAX);
            assertRefused(table, LocalDateTime.MAX);
            assertRefused(table, Instant.EPOCH);
        }
    }

    @Test
    void equalKeysMatchWhateverTheirScale() throws IOException {
        var key = new BigDecimal(Golden.members("filter-default").getFirst().toString());
        try (Table table = Golden.open("filter-default")) {
            assertTrue(table.contains(key));
            assertTrue(table.contains(key.setScale(5)));
            assertTrue(table.contains(key.setScale(60)));
            assertFalse(table.contains(key.add(new BigDecimal("0.5"))));
        }
    }

    @Test
    void columnsOfDifferentSizesAreRefused() {
        assertThrows(
                IllegalArgumentException.class, () -> Keys.ofColumns(Keys.of(1, 2), Keys.of("a")));
        assertThrows(IllegalArgumentException.class, Keys::ofColumns);
    }
}
