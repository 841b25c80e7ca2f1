// Names that are hard to type. Each function is called once.
#include "spin.h"

namespace shop
{
struct Base {
    int stock = 31;
};

template <typename Key, typename Value> struct Shelf : Base {
    FRAME void put(int count)
    {
        sink += count + stock;
    }
    FRAME void put(double weight)
    {
        sink += (long)weight;
    }
    FRAME Shelf &operator+=(const Base &other)
    {
        sink += other.stock;
        return *this;
    }
    FRAME Shelf &operator=(int count)
    {
        sink += count;
        return *this;
    }
    FRAME int operator*()
    {
        return stock;
    }
    FRAME int operator[](int index)
    {
        return index;
    }
    FRAME operator unsigned long() const
    {
        return sink;
    }
};
} // namespace shop

namespace
{
FRAME void hidden()
{
    sink++;
}
} // namespace

FRAME bool operator==(shop::Base a, shop::Base b)
{
    return a.stock == b.stock;
}

int main()
{
    shop::Shelf<unsigned char, const char *> shelf;
    shelf.put(2);
    shelf.put(0.5);
    shelf += shop::Base();
    shelf = 4;
    sink += *shelf + shelf[1] + (unsigned long)shelf + (shop::Base() == shop::Base());
    hidden();
    [](int step) FRAME { sink += step; }(3);
}
