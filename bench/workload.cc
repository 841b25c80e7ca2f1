// A program to profile, with what makes C++ hard to: templates, deep inlining, recursion,
// allocation and threads. It makes up arithmetic, prints it, parses it back and works it out.
// usage: workload SECONDS
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <sstream>
#include <thread>
#include <variant>
#include <vector>

namespace calculator
{

struct Operation;
using Expression = std::variant<std::string, std::unique_ptr<Operation>>;
using Variables = std::map<std::string, unsigned long>;

struct Operation {
    char sign;
    Expression left, right;
};

static void invent(std::mt19937_64 &random, int depth, std::ostream &text)
{
    if (depth == 0 || random() % 5 == 0) {
        text << "variable_number_" << random() % 500;
        return;
    }
    text << "( ";
    invent(random, depth - 1, text);
    text << ' ' << "+-*"[random() % 3] << ' ';
    invent(random, depth - 1, text);
    text << " )";
}

static Expression parse(std::vector<std::string>::const_iterator &token)
{
    if (*token != "(")
        return *token++;
    auto operation = std::make_unique<Operation>();
    operation->left = parse(++token);
    operation->sign = token++->front();
    operation->right = parse(token);
    ++token;
    return operation;
}

static unsigned long evaluate(const Expression &expression, Variables &variables)
{
    if (auto name = std::get_if<std::string>(&expression))
        return variables.try_emplace(*name, std::hash<std::string>{}(*name)).first->second;
    const Operation &operation = *std::get<1>(expression);
    unsigned long a = evaluate(operation.left, variables), b = evaluate(operation.right, variables);
    return operation.sign == '+' ? a + b : operation.sign == '-' ? a - b : a * b;
}

static unsigned long solve_one(std::mt19937_64 &random)
{
    std::ostringstream out;
    invent(random, 9, out);
    const std::string text = out.str();
    const std::regex pattern(R"([a-z_]+\d+|[-+*()])");
    std::vector<std::string> tokens(std::sregex_token_iterator(text.begin(), text.end(), pattern),
                                    {});
    auto first = tokens.cbegin();
    Variables variables;
    unsigned long answer = evaluate(parse(first), variables);
    std::stable_sort(tokens.begin(), tokens.end());
    return answer +
           static_cast<unsigned long>(std::unique(tokens.begin(), tokens.end()) - tokens.begin());
}

} // namespace calculator

int main(int argc, char **argv)
{
    using Clock = std::chrono::steady_clock;
    const auto end =
        Clock::now() + std::chrono::duration<double>(argc > 1 ? std::atof(argv[1]) : 1);
    unsigned long checksums[2] = {}, counts[2] = {};
    auto work = [&](unsigned number) {
        for (std::mt19937_64 random(number); Clock::now() < end; counts[number]++)
            checksums[number] ^= calculator::solve_one(random);
    };
    std::thread helper(work, 1);
    work(0);
    helper.join();
    std::printf("%lu solved, checksum %lx\n", counts[0] + counts[1], checksums[0] ^ checksums[1]);
}
