// Spends its time in the standard library, behind one line. Prints that line's milliseconds.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <map>
#include <vector>

static double cpu_milliseconds()
{
    return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

static inline void rank(std::vector<unsigned> &scores)
{
    std::sort(scores.begin(), scores.end()); // line: sort
}

int main()
{
    std::vector<unsigned> scores(200000);
    std::map<unsigned, int> counts;
    double sorting = 0;
    unsigned seed = 1;
    while (sorting < 600) {
        for (unsigned &score : scores)
            score = seed = seed * 1664525 + 1013904223;
        const double before = cpu_milliseconds();
        rank(scores);
        sorting += cpu_milliseconds() - before;
        for (size_t i = 0; i < scores.size(); i += 4)
            counts[scores[i] % 1000]++; // line: count
    }
    return std::printf("%f\n", sorting) < 0 || counts.empty();
}
