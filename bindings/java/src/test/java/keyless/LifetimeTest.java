package keyless;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class LifetimeTest {
    @TempDir Path folder;

    @Test
    void aMissingFileOrAFolderIsAnErrorThatNamesIt() {
        assertThrows(NoSuchFileException.class, () -> Table.open(folder.resolve("none.kl")));
        IOException error = assertThrows(IOException.class, () -> Table.open(folder));
        assertEquals(folder + ": not a regular file", error.getMessage());
    }

    @Test
    void aFileAbove2GibReachesTheReaderWithItsWholeSize() throws IOException {
        Path path = Files.copy(Golden.path("peel-map"), folder.resolve("sparse.kl"));
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(file.length() + (1L << 32)); // The lower 32 bits of the size stay right.
        }
        IOException error = assertThrows(IOException.class, () -> Table.open(path));
        assertTrue(error.getMessage().startsWith(path + ": "));
    }

    @Test
    void bytesAreCopied() throws IOException {
        byte[] bytes = Files.readAllBytes(Golden.path("filter-default"));
        try (Table table = Table.fromBytes(bytes)) {
            Arrays.fill(bytes, (byte) 0);
            assertTrue(table.contains(Golden.members("filter-default").getFirst()));
        }
    }

    @Test
    void useAfterClosingIsAnErrorAndAnswersOutliveIt() throws IOException {
        Object key = Golden.members("columns-strings").getFirst();
        Table table = Golden.open("columns-strings");
        Values<Row> rows = table.rows();
        Row row = rows.get(key);
        String shown = row.toString();
        table.close();
        table.close();
        assertEquals(shown, row.toString());
        assertThrows(IllegalStateException.class, () -> table.contains(1));
        assertThrows(IllegalStateException.class, () -> rows.get(key));
        assertThrows(IllegalStateException.class, () -> rows.getMany(Keys.of(List.of())));
        assertThrows(IllegalStateException.class, table::metadata);
    }

    @Test
    void threadsGetRightAnswersUntilAnotherCloses() throws Exception {
        List<Object> keys = Golden.members("columns-strings");
        try (var threads = Executors.newCachedThreadPool()) {
            for (int round = 0; round < 20; round++) {
                Table table = Golden.open("columns-strings");
                Values<Row> rows = table.rows();
                List<Row> expected = rows.getMany(Keys.of(keys)).values();
                var started = new CountDownLatch(3);
                Runnable askForEver =
                        () -> {
                            started.countDown();
                            while (true) {
                                assertEquals(expected, rows.getMany(Keys.of(keys)).values());
                                assertEquals(expected.getFirst(), rows.get(keys.getFirst()));
                            }
                        };
                List<Future<?>> tasks = new ArrayList<>();
                for (int i = 0; i < 3; i++) {
                    tasks.add(
                            threads.submit(() ->
                                    assertThrows(IllegalStateException.class, askForEver::run)));
                }
                started.await();
                tasks.add(threads.submit(table::close));
                table.close();
                for (Future<?> task : tasks) {
                    task.get();
                }
            }
        }
    }

    private static boolean isMapped(Path path) throws IOException {
        return Files.readString(Path.of("/proc/self/maps")).contains(path.toString());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFileIsUnmappedWhenClosedRefusedOrForgotten() throws Exception {
        Path path = Files.copy(Golden.path("peel-map"), folder.resolve("mapped.kl"));
        Table table = Table.open(path);
        assertTrue(isMapped(path));
        table.close();
        assertFalse(isMapped(path));

        Path damaged = Files.writeString(folder.resolve("damaged.kl"), "not a table");
        assertThrows(IOException.class, () -> Table.open(damaged));
        assertFalse(isMapped(damaged));

        Table.open(path);
        while (isMapped(path)) {
            System.gc();
            Thread.sleep(10);
        }
    }
}
