/* Builds a function with the BBHash authors' library, saves it, and writes the number that it gives each key. */
#include <BooPHF.h>

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

using default_hasher = boomphf::SingleHashFunctor<uint64_t>;

struct other_hasher {
    uint64_t operator()(uint64_t key, uint64_t seed = 0) const { return default_hasher()(~key, seed); }
};

template <typename hasher>
bool save(const std::vector<uint64_t> &keys, double gamma, const char *output_path, const char *numbers_path) {
    constexpr int threads = 1;
    constexpr bool scratch_files = false;
    constexpr bool progress_bar = false;
    constexpr float share_of_keys_copied = 0;
    boomphf::mphf<uint64_t, hasher> function(keys.size(), keys, threads, gamma, scratch_files, progress_bar,
                                             share_of_keys_copied);
    std::ofstream output(output_path, std::ios::binary);
    std::ofstream numbers(numbers_path, std::ios::binary);
    function.save(output);
    for (uint64_t key : keys) {
        const uint64_t number = function.lookup(key);
        numbers.write(reinterpret_cast<const char *>(&number), sizeof number);
    }
    return output.flush() && numbers.flush();
}

int fail(const char *message) {
    std::cerr << message << '\n';
    return 1;
}

} // namespace

int main(int argc, char **argv) {
    const bool is_other = argc == 6 && std::string(argv[5]) == "other-hasher";
    if (argc != 4 && argc != 5 && !is_other)
        return fail("usage: save_bbhash KEYS.u64le OUTPUT NUMBERS.u64le [GAMMA [other-hasher]]");
    const double gamma = argc > 4 ? std::strtod(argv[4], nullptr) : 2;

    std::ifstream input(argv[1], std::ios::binary);
    std::vector<uint64_t> keys;
    for (uint64_t key = 0; input.read(reinterpret_cast<char *>(&key), sizeof key);) keys.push_back(key);
    if (keys.empty() || !(gamma > 0)) return fail("BooPHF.h needs at least one key, and a positive gamma");

    const auto save_with = is_other ? save<other_hasher> : save<default_hasher>;
    return save_with(keys, gamma, argv[2], argv[3]) ? 0 : fail("cannot write the function or the numbers");
}
