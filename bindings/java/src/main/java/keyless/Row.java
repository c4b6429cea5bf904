package keyless;

import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;
import java.util.RandomAccess;
import java.util.function.IntFunction;

/** One key's values, as a list that cannot be changed, with an item for each column. */
public final class Row extends AbstractList<Object> implements RandomAccess {
    private final List<Column> columns;
    private final Object[] values;

    Row(List<Column> columns, IntFunction<Object> valueAt) {
        this.columns = columns;
        values = new Object[columns.size()];
        Arrays.setAll(values, valueAt);
    }

    @Override
    public int size() {
        return values.length;
    }

    @Override
    public Object get(int column) {
        return values[column];
    }

    /**
     * The value in the column of this name, which is null for a null.
     *
     * @throws IllegalArgumentException if there is no such column
     */
    public Object get(String column) {
        return values[Column.position(columns, column)];
    }
}
