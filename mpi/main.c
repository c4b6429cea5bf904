#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "steps.h"
#include "support/interrupt.h"
#include "support/output.h"

#define USAGE "mpirun -n RANKS keyless-mpi build map|filter|mphf INPUT... -o TABLE"

static team ranks;

static int run_build(const arguments *given, problem *why) {
    return build_together(&ranks, *given, why) ? EXIT_SUCCESS : EXIT_ERROR;
}

static bool run(int argc, char **argv, problem *why) {
    const char *word = argc > 1 ? argv[1] : "";
    command build = COMMAND_BUILD;
    build.run = run_build;
    if (strcmp(word, build.name) == 0) return run_command(&build, argc - 1, argv + 1, why) == EXIT_SUCCESS;
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        puts("Usage: " USAGE " [OPTION...]\n\n"
             "Builds the same table as `keyless build`, on many machines. `keyless-mpi build --help`\n"
             "lists the options; --threads, --memory and --tmpdir apply to each rank.");
    else if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        printf("keyless-mpi %s\n", keyless_version());
    else
        return fail(why, "usage: " USAGE);
    return true;
}

int main(int argc, char **argv) {
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a write error like any other */
    reserve_standard_descriptors();
    /* mpirun prints a banner when a rank exits with a failure, but this lets one abort without. */
    setenv("OMPI_MCA_orte_execute_quiet", "1", 0);
    problem why = {0};
    bool ok = team_join(&ranks) || fail(&why, "this MPI cannot be called from threads; use one that can");
    if (ok && ranks.rank > 0) ok = freopen("/dev/null", "w", stdout); /* only rank 0 prints help */
    if (ok) ok = run(argc, argv, &why) && flush_output(&why);
    if (team_failed_rank(&ranks) < 0 && team_agree(&ranks, ok)) return MPI_Finalize();
    if (team_failed_rank(&ranks) == ranks.rank) {
        complain("%s", was_interrupted() ? "interrupted" : why.message);
        MPI_Abort(MPI_COMM_WORLD, EXIT_ERROR);
    }
    team_agree(&ranks, true); /* waits for the abort */
    return EXIT_ERROR;
}
