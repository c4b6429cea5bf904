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
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class KeysTest {
    private static final int SEVERAL_BLOCKS = 3 * KeyBlock.MOST_KEYS + 5;

    private static void assertRefused(Table table, Object key) {
        assertThrows(IllegalArgumentException.class, () -> table.contains(key));
        assertThrows(
                IllegalArgumentException.class, () -> table.containsMany(Keys.of(List.of(key))));
    }

    private static void assertRefused(String advice, Executable... calls) {
        for (Executable call : calls) {
            String message = assertThrows(IllegalArgumentException.class, call).getMessage();
            assertTrue(message.contains(advice), message);
        }
    }

    private static Table buildFilter(Path folder, String csv, String types) throws Exception {
        Path input = Files.writeString(folder.resolve("keys.csv"), csv);
        Path output = Files.createTempDirectory(folder, "table").resolve("keys.kl");
        String names = csv.lines().findFirst().orElseThrow();
        var command = new ArrayList<>(List.of(System.getenv("KEYLESS"), "build", "filter"));
        command.addAll(List.of(input.toString(), "--key", names, "--key-type", types));
        command.addAll(List.of("--header", "--quiet", "-o", output.toString()));
        assertEquals(0, new ProcessBuilder(command).start().waitFor());
        return Table.open(output);
    }

    @Test
    void aNegativeKeyIsRefusedForANarrowUnsignedColumn(@TempDir Path folder) throws Exception {
        int[] late = new int[SEVERAL_BLOCKS];
        late[late.length - 1] = -1;
        for (int bits : new int[] {8, 16, 32}) {
            long largest = (1L << bits) - 1;
            try (Table table = buildFilter(folder, "id\n" + largest + "\n", "uint" + bits)) {
                assertTrue(table.contains(largest));
                assertArrayEquals(
                        new boolean[] {false, true}, table.containsMany(Keys.of(0, largest)));
                assertRefused(
                        "Integer.toUnsignedLong",
                        () -> table.contains(0xffffffff),
                        () -> table.contains((byte) 255),
                        () -> table.contains(Short.valueOf((short) -1)),
                        () -> table.containsMany(Keys.of(late)),
                        () -> table.containsMany(Keys.of(1L, -1L)),
                        () -> table.containsMany(Keys.of(List.of(1, -1))));
            }
        }
    }

    @Test
    void otherColumnsTakeNegativeKeys(@TempDir Path folder) throws Exception {
        String csv = "flag,offset,hash,address\ntrue,-1,18446744073709551615,4294967295\n";
        try (Table table = buildFilter(folder, csv, "bool,int8,uint64,uint32")) {
            assertTrue(table.contains(List.of(true, -1, -1L, Integer.toUnsignedLong(-1))));
            assertRefused("\"address\"", () -> table.contains(List.of(true, -1, -1L, -1)));
        }
    }

    @Test
    @SuppressWarnings("deprecation")
    void aCharIsRefused() throws IOException {
        try (Table table = Golden.open("columns-every-type")) {
            assertRefused(
                    "cannot be a char",
                    () -> table.contains('7'),
                    () -> table.contains(List.of('7')),
                    () -> table.index('7'),
                    () -> table.longs("int8").get('7'),
                    () -> table.longs("int8").getOrDefault('7', 0),
                    () -> table.doubles("float64").get('7'),
                    () -> table.doubles("float64").getOrDefault('7', 0),
                    () -> table.rows().get('7'),
                    () -> Keys.of('7', '8'));
        }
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
