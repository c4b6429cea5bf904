/* An input is a byte for each of CHOICES, two more bytes, and then a file in the format FORMAT_NAME. The file is built
 * once from whole reads and once from short ones, which put the ends of chunks everywhere, and is then verified. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "build.h"
#include "commands.h"
#include "fuzz.h"
#include "input/source.h"
#include "support/bytes.h"

enum { MOST_ALTERNATIVES = 11, SHORT_RECORD_LIMIT = 100, FOR_RECORDS = FOR_BUILD | FOR_VERIFY };
enum { FOR_ALL = FOR_RECORDS | FOR_GET | FOR_SELECT };

/* An empty word is left out. */
static const struct choice {
    unsigned commands;
    const char *words[MOST_ALTERNATIVES];
} CHOICES[] = {
    {FOR_BUILD, {"map", "filter", "mphf"}},
    {FOR_ALL,
     {"", "--key-type=bytes", "--key-type=int", "--key-type=hex", "--key-type=kmer:3", "--key-type=kmer:32",
      "--key-type=kmer:33", "--key-type=date", "--key-type=uuid,decimal(4,1)", "--key-type=hex,bool"}},
    {FOR_RECORDS,
     {"", "--value-type=uint", "--value-type=int", "--value-type=float", "--value-type=text", "--value-type=bytes",
      "--value-type=float16[2]", "--value-type=timestamp[ms,UTC]", "--value-type=decimal(20,3),float32",
      "--value-type=int8,text"}},
    {FOR_ALL, {"", "--key=1", "--key=2", "--key=3,1", "--key=name", "--key=name,2"}},
    {FOR_RECORDS,
     {"", "--row-numbers", "--value=2", "--value=1", "--value=age", "--value=count", "--value=record", "--value=name",
      "--value=2,4", "--value=age,name"}},
    {FOR_RECORDS, {"", "--on-duplicate=first", "--on-duplicate=last", "--on-duplicate=sum"}},
    {FOR_ALL, {"", "--header"}},
    {FOR_ALL, {"", "--comment=#", "--comment=\"a"}},
    {FOR_ALL, {"", "--delimiter=,", "--delimiter=;", "--delimiter= ", "--delimiter=tab", "--delimiter=\""}},
    {FOR_ALL, {"", "--encoding=UTF-16LE", "--encoding=windows-1252"}},
    {FOR_ALL, {"--format=" FORMAT_NAME, ""}},
    {FOR_GET, {"", "--json", "--with-key"}},
};

/* ---- Files ---- */

static size_t longest_read = SIZE_MAX;

/* The linker sends the program's calls of read here. */
ssize_t short_read(int descriptor, void *bytes, size_t size) __asm__("__wrap_read");
ssize_t real_read(int descriptor, void *bytes, size_t size) __asm__("__real_read");

ssize_t short_read(int descriptor, void *bytes, size_t size) {
    return real_read(descriptor, bytes, size < longest_read ? size : longest_read);
}

typedef struct memory_file {
    int descriptor;
    char path[32];
} memory_file;

static memory_file make_file(const void *data, size_t size) {
    memory_file file = {.descriptor = memfd_create("fuzz", MFD_CLOEXEC)};
    REQUIRE(write(file.descriptor, data, size) == (ssize_t)size, "cannot write a file in memory");
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

/* ---- Commands ---- */

typedef struct trial {
    const char *words[COUNT(CHOICES)];
    size_t step; /* of the short reads */
    bool limits_records;
    memory_file input;
} trial;

typedef struct command_line {
    char *words[COUNT(CHOICES) + 8];
    int count;
} command_line;

/* `last` ends with NULL. */
static command_line make_line(const trial *run, const command *chosen, const char *const *last) {
    command_line line = {{(char *)chosen->name, (char *)"--threads=1"}, 2};
    for (size_t i = 0; i < COUNT(CHOICES); i++)
        if (*run->words[i] && CHOICES[i].commands & chosen->bit) line.words[line.count++] = (char *)run->words[i];
    while (*last) line.words[line.count++] = (char *)*last++;
    optind = 1;
    return line;
}

/* As `keyless build`, but into memory: the output is only checked. NULL if the input is refused. */
static keyless_table *build(const trial *run, problem *why) {
    command_line line = make_line(run, &COMMAND_BUILD, (const char *[]){run->input.path, "-qo", "unwritten", NULL});
    arguments given;
    keyless_options options;
    input_set set;
    keyless_table *table = NULL;
    REQUIRE(parse_arguments(&given, FOR_BUILD, line.count, line.words, why), "%s", why->message);
    given.build.memory = 64 << 20;
    bool is_built = prepare_build(&given, &options, &set, why);
    if (run->limits_records) set.options.longest_record = SHORT_RECORD_LIMIT;
    is_built = is_built && build_from_inputs(&set, &options, &(keyless_output){.table = &table}, why);
    if (!is_built) require_one_line(why->message);
    input_set_free(&set);
    arguments_free(&given);
    return table;
}

static int run_on_input(const trial *run, const command *chosen, const char *table, const char *option, problem *why) {
    command_line line = make_line(run, chosen, (const char *[]){table, option, run->input.path, NULL});
    const int status = run_command(chosen, line.count, line.words, why);
    if (status == EXIT_ERROR) require_one_line(why->message);
    return status;
}

static void use_table(const trial *run, const keyless_table *table) {
    void *bytes = serialize(table);
    const memory_file file = make_file(bytes, keyless_size_bytes(table));
    problem why = {0};
    REQUIRE(run_on_input(run, &COMMAND_VERIFY, file.path, "--quiet", &why) == EXIT_SUCCESS, "%s", why.message);
    if (run->step % 2)
        run_on_input(run, &COMMAND_GET, file.path, "--input", &why);
    else
        run_on_input(run, &COMMAND_SELECT, file.path, "--no-verify", &why);
    close(file.descriptor);
    free(bytes);
}

/* A zero byte or a lone carriage return, even a compressed one, is judged by as much as the first read brings. */
static bool is_plain_text(keyless_bytes content) {
    const uint8_t *text = content.data;
    for (size_t i = 0; i < content.size; i++) {
        const bool ends_line = text[i] == '\n' || (text[i] == '\r' && i + 1 < content.size && text[i + 1] == '\n');
        if (!ends_line && text[i] != '\t' && (text[i] < ' ' || text[i] > '~')) return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool is_silenced;
    if (!is_silenced) is_silenced = freopen("/dev/null", "w", stdout);

    keyless_bytes rest = {data, size};
    trial run;
    for (size_t i = 0; i < COUNT(CHOICES); i++) {
        unsigned count = 1;
        while (CHOICES[i].words[count]) count++;
        run.words[i] = CHOICES[i].words[take_choice(&rest, count)];
    }
    run.step = 1 + take_choice(&rest, 128);
    run.limits_records = take_choice(&rest, 2);
    run.input = make_file(rest.data, rest.size);

    problem why = {0}, why_cut = {0};
    longest_read = SIZE_MAX;
    keyless_table *table = build(&run, &why);
    longest_read = run.step;
    keyless_table *cut = build(&run, &why_cut);
    REQUIRE(!table == !cut || !is_plain_text(rest), "short reads change the outcome: %s%s", why.message,
            why_cut.message);
    REQUIRE(!table || !cut || same_tables(table, cut), "short reads change the table");
    if (cut) use_table(&run, cut);
    longest_read = SIZE_MAX;
    keyless_free(table);
    keyless_free(cut);
    close(run.input.descriptor);
    return 0;
}

#define SEED(format, choices, file) {format, choices file, sizeof(choices file) - 1}

void make_seeds(void (*keep)(const void *data, size_t size)) {
    static const struct {
        const char *format, *text;
        size_t size;
    } seeds[] = {
        SEED("lines", "20000000000020", "ada\nalan\r\n\ngrace"),
        SEED("lines", "02001011000131", "id\n# a note\n1\n-2\n18446744073709551615\n"),
        SEED("lines", "13000000000200", "\357\273\27700ff\rABcd\r"),
        SEED("lines", "14000000010040", "A\0C\0G\0\n\0t\0t\0a\0"),
        SEED("tsv", "00000000000120", "ada\t36\nalan\t-41\n\n\t\ngrace\t85\t\n"),
        SEED("tsv", "00044001001250", "A title\n# a note\nname\tage\nada\ta few\r\nalan\t\"41\"\n"),
        SEED("tsv", "00332300300001", "a 1.5e3 x\nb -inf y\na 2 x\n"),
        SEED("tsv", "02120200120060", "1,5\n2,6\n1,7\n"),
        SEED("csv", "00044000000130", "name,age\nada,36\n\"Turing, \"\"Alan\"\"\",41\n\"two\nlines\",7\n"),
        SEED("csv", "00054101000000", "sep=;\r\n\"A\nnote\";\r\n#\"\r\nName;age\r\n5\" disk;\"\"\r\n;;\r\n"),
        SEED("csv", "00000000000201", "a|1\r\"b\nc\"|2\r\"d\re\r\n\"|3\r"),
        SEED("csv", "12020010020010", "caf\xe9,id\nx,1\ny,\"2\""),
        SEED("tsv", "07600000000120", "2027-01-04\t[1.5, -inf]\n-0001-12-31\t\n"),
        SEED("tsv", "00700000000020", "a\t2027-01-04 10:00:00.25+01:00\nb\t1969-12-31\n"),
        SEED("csv", "08838000000130", "1.5,-12.250,123e4567-e89b-12d3-a456-426614174000,1e-3\n"),
        SEED("csv", "09938000000220", "true,-7,00ff,\"\"\n0,,ab,\n"),
        SEED("csv", "00059000000120", "name,x,age\n\"a\tb\",c,1\na,\"b\tc\",\n"),
        SEED("u64le", "20000000000020", "1234567\0abcdefgh"),
        SEED("u64le", "00300300000140", "1234567\0abcdefgh1234567\0abcdefg\0"),
        SEED("u64le", "02001200000270", "1234567812345678\0\0\0\0\0\0\0\0"),
        SEED("fasta", "04005000000120", ">a one\nAAAAC\nGT\n>b\nGTTNCCC\n"),
        SEED("fasta", "04007100001230", "@r1 x\r\nACGT\r\nac\r\n+\r\n@III\r\nII\r\n@r2\nGG-A\n+r2\n+>II\n"),
        SEED("fasta", "26000000000000", ">long\nACGTTGCAACGTAGCTAGCTAGGATCGATCGAT\nCGGCTA ATTA*\n\n>empty\n"),
        SEED("fasta", "05006200000041", ">x\nACGTTGCAACGTAGCTAGCTAGGATCGATCGATC\n"),
    };
    for (size_t i = 0; i < COUNT(seeds); i++)
        if (strcmp(seeds[i].format, FORMAT_NAME) == 0) keep(seeds[i].text, seeds[i].size);
}
