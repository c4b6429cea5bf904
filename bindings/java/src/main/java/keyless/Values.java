package keyless;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * A map's values as objects: those of one column, or whole rows. They are copies, which outlive the
 * table. Any number of threads may use it.
 *
 * @param <T> the class of the values
 */
public final class Values<T> {
    private record Source(ColumnReader column, Items.Decoder decoder) {
        Source(ColumnReader column, Class<?> type) {
            this(column, Items.decoder(column.reader(), column.column(), type));
        }

        Object readOne(long[] answer) {
            MemorySegment item = column.readOne(answer);
            return item == null ? null : decoder.decode(item, 0);
        }

        Search.BlockAction readBlocks(Search search, Object[] values) {
            byte[] isNull = new byte[values.length];
            return column.readBlocks(
                    search,
                    isNull,
                    (items, first, count) -> {
                        for (int i = 0; i < count; i++) {
                            values[first + i] =
                                    isNull[first + i] != 0 ? null : decoder.decode(items, i);
                        }
                    });
        }
    }

    private final Reader reader;
    private final List<Source> sources;

    /** Makes a key's value from what each source gives for it. */
    private final Function<IntFunction<Object>, T> assemble;

    private Values(List<Source> sources, Function<IntFunction<Object>, T> assemble) {
        this.reader = sources.getFirst().column.reader();
        this.sources = sources;
        this.assemble = assemble;
    }

    static <T> Values<T> ofColumn(ColumnReader column, Class<T> type) {
        return new Values<>(
                List.of(new Source(column, type)), fields -> type.cast(fields.apply(0)));
    }

    static Values<Row> ofRows(List<ColumnReader> readers) {
        List<Column> columns = readers.stream().map(ColumnReader::column).toList();
        List<Source> sources =
                readers.stream().map(column -> new Source(column, Object.class)).toList();
        return new Values<>(sources, fields -> new Row(columns, fields));
    }

    /**
     * The key's value, which is null for a null.
     *
     * @throws java.util.NoSuchElementException if the key is absent
     */
    public T get(Object key) {
        long[] answer = new long[1];
        if (!reader.find(key, answer)) {
            throw ColumnReader.absent();
        }
        return valueOf(answer);
    }

    /** The key's value, which is null for a null, or {@code ifAbsent}. */
    public T getOrDefault(Object key, T ifAbsent) {
        long[] answer = new long[1];
        return reader.find(key, answer) ? valueOf(answer) : ifAbsent;
    }

    /** The values of many keys, which is faster than asking for each. */
    public Batch.OfObject<T> getMany(Keys keys) {
        var search = new Search(reader, keys);
        Object[][] fields = new Object[sources.size()][keys.size()];
        var steps = new Search.BlockAction[sources.size()];
        Arrays.setAll(steps, c -> sources.get(c).readBlocks(search, fields[c]));
        search.run((first, count) -> {
            for (Search.BlockAction step : steps) {
                step.accept(first, count);
            }
        });
        List<T> values = new ArrayList<>(keys.size());
        for (int i = 0; i < keys.size(); i++) {
            int row = i;
            values.add(search.found[i] == 0 ? null : assemble.apply(c -> fields[c][row]));
        }
        return new Batch.OfObject<>(search.found, Collections.unmodifiableList(values));
    }

    private T valueOf(long[] answer) {
        return assemble.apply(c -> sources.get(c).readOne(answer));
    }
}
