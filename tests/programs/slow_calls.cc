// Exceptions that pass through timed functions, whose names have commas and brackets.
#include "spin.h"

#include <cstdio>
#include <stdexcept>

template <typename Key, typename Value> struct Table {
    FRAME void put(int number)
    {
        if (number % 4 == 0)
            throw std::runtime_error("full");
        sink += number;
    }
    FRAME void put(const char *)
    {
        sink++;
    }
    FRAME bool operator<(int number)
    {
        return sink++ < unsigned(number);
    }
};

FRAME int recover(Table<int, long> &table, int number)
{
    try {
        table.put(number);
    } catch (const std::exception &) {
        return 1;
    }
    return 0;
}

int main()
{
    Table<int, long> table;
    int caught = 0;
    for (int i = 0; i < 20; i++)
        caught += recover(table, i);
    table.put("text");
    (void)(table < 1);
    std::printf("%d\n", caught);
}
