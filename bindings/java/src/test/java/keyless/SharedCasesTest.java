package keyless;

import static keyless.CaseItems.comparable;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The list of cases that the packages in all languages share. */
class SharedCasesTest {
    /** The answer is null for an absent key, and empty for a filter's member. */
    private record Ask(Object key, List<Object> answer) {
        static Ask parse(List<String> fields) {
            int arrow = fields.indexOf("=>");
            List<String> items = fields.subList(arrow + 1, fields.size());
            List<Object> answer =
                    switch (items.getFirst()) {
                        case "absent" -> null;
                        case "present" -> List.of();
                        default -> items.stream().map(CaseItems::parse).toList();
                    };
            return new Ask(CaseItems.key(fields.subList(0, arrow)), answer);
        }

        Object field(int column) {
            return answer == null ? null : answer.get(column);
        }
    }

    @TestFactory
    Stream<DynamicTest> everyCaseHolds() throws IOException {
        List<List<List<String>>> groups = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of(System.getProperty("keyless.caseList")))) {
            List<String> fields = List.of(line.split("\t", -1));
            if (List.of("table", "damaged").contains(fields.getFirst())) {
                groups.add(new ArrayList<>());
            }
            groups.getLast().add(fields);
        }
        assertFalse(groups.isEmpty());
        return groups.stream()
                .map(lines -> dynamicTest(lines.getFirst().get(1), () -> check(lines)));
    }

    private static void check(List<List<String>> lines) throws IOException {
        Path path = Path.of(lines.getFirst().get(1));
        byte[] bytes = Files.readAllBytes(path);
        if (lines.getFirst().getFirst().equals("damaged")) {
            assertEquals(1, lines.size());
            assertThrows(IOException.class, () -> Table.open(path));
            assertThrows(IOException.class, () -> Table.fromBytes(bytes));
            return;
        }
        try (Table mapped = Table.open(path);
                Table copied = Table.fromBytes(bytes)) {
            checkTable(mapped, lines);
            checkTable(copied, lines);
        }
    }

    private static void checkTable(Table table, List<List<String>> lines) {
        List<List<String>> keyColumns = new ArrayList<>();
        List<List<String>> valueColumns = new ArrayList<>();
        List<Map.Entry<String, String>> metadata = new ArrayList<>();
        List<Ask> asks = new ArrayList<>();
        long changes = 0;
        for (List<String> line : lines) {
            List<String> fields = line.subList(1, line.size());
            switch (line.getFirst()) {
                case "table" -> checkDescription(table, fields);
                case "changes" -> changes = Long.parseLong(fields.getFirst());
                case "key_column" -> keyColumns.add(fields);
                case "value_column" -> valueColumns.add(fields);
                case "metadata" -> metadata.add(Map.entry(fields.get(0), fields.get(1)));
                case "ask" -> asks.add(Ask.parse(fields));
                case "refuse" -> checkRefused(table, CaseItems.key(fields));
                default -> fail("unknown line " + line);
            }
        }
        assertEquals(changes, table.changes());
        assertEquals(keyColumns, describe(table.keyColumns()));
        assertEquals(valueColumns, describe(table.valueColumns()));
        assertEquals(metadata, List.copyOf(table.metadata().entrySet()));
        List<Object> keys = asks.stream().map(Ask::key).toList();
        checkAsks(table, asks, Keys.of(keys));
        checkAsks(table, asks, asColumns(keys, keyColumns.size()));
    }

    private static void checkDescription(Table table, List<String> fields) {
        assertEquals(fields.get(1), lowerCase(table.kind()));
        assertEquals(fields.get(2), table.method());
        assertEquals(Long.parseLong(fields.get(3)), table.size());
        assertEquals(Math.pow(0.5, Integer.parseInt(fields.get(4))), table.fpRate());
        assertEquals(Integer.parseInt(fields.get(5)), table.formatVersion());
    }

    private static String lowerCase(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static List<List<String>> describe(List<Column> columns) {
        return columns.stream()
                .map(column -> List.of(column.name(), lowerCase(column.dtype())))
                .toList();
    }

    /** The same keys as a user's arrays, where their type has one. */
    private static Keys asColumns(List<?> keys, int columns) {
        if (columns > 1) {
            return Keys.ofColumns(
                    IntStream.range(0, columns)
                            .mapToObj(c ->
                                    asColumns(
                                            keys.stream()
                                                    .map(key -> ((List<?>) key).get(c))
                                                    .toList(),
                                            1))
                            .toArray(Keys[]::new));
        }
        if (keys.stream().allMatch(Number.class::isInstance)
                && keys.stream().anyMatch(Long.class::isInstance)) {
            return Keys.of(keys.stream().mapToLong(key -> ((Number) key).longValue()).toArray());
        }
        boolean areText = keys.stream().allMatch(String.class::isInstance);
        return areText ? Keys.of(keys.toArray(new String[0])) : Keys.of(keys);
    }

    private static void checkRefused(Table table, Object key) {
        assertThrows(IllegalArgumentException.class, () -> table.contains(key));
        assertThrows(
                IllegalArgumentException.class,
                () -> table.containsMany(Keys.of(Collections.nCopies(3, key))));
    }

    private static void checkAsks(Table table, List<Ask> asks, Keys keys) {
        boolean[] present = table.containsMany(keys);
        checkEach(asks, ask -> ask.answer != null, table::contains, i -> present[i]);
        if (table.kind() == Kind.MPHF) {
            long[] indexes = table.indexMany(keys);
            checkEach(
                    asks,
                    ask -> ask.answer == null ? -1L : ask.field(0),
                    table::index,
                    i -> indexes[i]);
        }
        if (table.kind() == Kind.MAP) {
            Values<Row> rows = table.rows();
            checkEach(
                    asks,
                    Ask::answer,
                    key -> rows.getOrDefault(key, null),
                    rows.getMany(keys).values()::get);
            for (int c = 0; c < table.valueColumns().size(); c++) {
                checkColumn(table, c, asks, keys);
            }
        }
    }

    private static void checkColumn(Table table, int c, List<Ask> asks, Keys keys) {
        Values<Object> values = table.values(c, Object.class);
        Batch.OfObject<Object> objects = values.getMany(keys);
        checkEach(
                asks,
                ask -> ask.field(c),
                key -> values.getOrDefault(key, null),
                objects.values()::get);
        checkFlags(objects, asks, c);

        Column column = table.valueColumns().get(c);
        Function<Ask, Number> number = ask -> ask.field(c) instanceof Number value ? value : 0;
        if (column.length() == 0 && column.dtype().isInteger()) {
            LongValues longs =
                    column.dtype().isUnsigned() ? table.unsignedLongs(c) : table.longs(c);
            Batch.OfLong batch = longs.getMany(keys);
            checkEach(
                    asks,
                    number.andThen(Number::longValue),
                    key -> nullAs(0L, () -> longs.getOrDefault(key, 0)),
                    i -> batch.values()[i]);
            checkFlags(batch, asks, c);
        }
        if (column.length() == 0 && column.dtype().isFloat()) {
            DoubleValues doubles = table.doubles(c);
            Batch.OfDouble batch = doubles.getMany(keys);
            checkEach(
                    asks,
                    number.andThen(Number::doubleValue),
                    key -> nullAs(0.0, () -> doubles.getOrDefault(key, 0)),
                    i -> batch.values()[i]);
            checkFlags(batch, asks, c);
        }
    }

    private static Object nullAs(Object zero, Supplier<Object> lookUp) {
        try {
            return lookUp.get();
        } catch (NullPointerException _) {
            return zero;
        }
    }

    private static void checkFlags(Batch batch, List<Ask> asks, int column) {
        assertEquals(asks.size(), batch.size());
        for (int i = 0; i < asks.size(); i++) {
            boolean isPresent = asks.get(i).answer != null;
            assertEquals(isPresent, batch.isPresent(i));
            assertEquals(isPresent && asks.get(i).field(column) == null, batch.isNull(i));
        }
    }

    private static void checkEach(
            List<Ask> asks,
            Function<Ask, ?> expected,
            Function<Object, ?> single,
            IntFunction<?> batch) {
        for (int i = 0; i < asks.size(); i++) {
            Ask ask = asks.get(i);
            Object wanted = comparable(expected.apply(ask));
            assertEquals(wanted, comparable(single.apply(ask.key)), ask::toString);
            assertEquals(wanted, comparable(batch.apply(i)), ask::toString);
        }
    }
}
