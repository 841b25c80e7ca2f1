// As data_types.c. With ELSEWHERE, it is the unit that has Shape's virtual table.
#define KEPT extern "C" __attribute__((noinline))

namespace geometry
{
struct Shape {
    virtual long area() const;
    long width;
};

template <typename T> class Box
{
  public:
    T *get() const
    {
        return item;
    }

  private:
    T *item;
};

struct Square : Shape {
    long side;
    Box<Square> inner;
};
} // namespace geometry

using namespace geometry;

#ifdef ELSEWHERE
long Shape::area() const
{
    return 0;
}

Square unit_square;
#else
/* struct geometry::Shape (width) */
KEPT long by_reference(const Shape &shape)
{
    return shape.width;
}

/* struct geometry::Square (width), struct geometry::Square (side) */
KEPT long inherited(Square *square)
{
    return square->width * square->side;
}

/* struct geometry::Square (inner.item), struct geometry::Square (side) */
KEPT long through_method(Square *square)
{
    return square->inner.get()->side;
}

/* struct geometry::Square (inner.item), struct geometry::Square (side), struct geometry::Square
 * (width) */
KEPT long in_cases(Square *square, int kind)
{
    switch (square->inner.get()->side + kind) {
    case 0:
        return square->inner.get()->width;
    case 1:
        return square->inner.get()->width * 3;
    case 2:
        return square->inner.get()->width + 5;
    case 3:
        return square->inner.get()->width ^ 7;
    case 4:
        return square->inner.get()->width / 9;
    default:
        return 0;
    }
}

/* (unknown: cast) */
KEPT long downcast(Shape *shape)
{
    return static_cast<Square *>(shape)->side;
}
#endif
