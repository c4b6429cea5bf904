package keyless;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The golden files of format 2. */
final class Golden {
    private Golden() {}

    static Path path(String name) {
        return Path.of(System.getProperty("keyless.golden"), name + ".kl");
    }

    static Table open(String name) throws IOException {
        return Table.open(path(name));
    }

    /** Some keys that are present in the file, from the shared list. */
    static List<Object> members(String name) throws IOException {
        return Files.readAllLines(Path.of(System.getProperty("keyless.caseList"))).stream()
                .dropWhile(line -> !line.contains("/v2/" + name + ".kl\t"))
                .skip(1)
                .takeWhile(line -> !line.startsWith("table\t"))
                .filter(line -> line.startsWith("ask\t") && !line.endsWith("\tabsent"))
                .map(line -> List.of(line.split("\t")))
                .map(fields -> CaseItems.key(fields.subList(1, fields.indexOf("=>"))))
                .toList();
    }
}
