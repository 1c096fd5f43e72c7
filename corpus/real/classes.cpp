// Classes and handlers that need no header, so that Microsoft's targets compile them too.
int step(int);
void fill(int *);
void note(int) noexcept;
int counter;

struct Base {
  int code;
};
struct Derived : Base {
  int detail;
};
struct Other {
  int code;
};

struct Guard {
  int value;
  ~Guard() { note(value); }
};

struct Buffer {
  explicit Buffer(int size) : data(new int[size]), size(size) {}
  Buffer(const Buffer &other) : Buffer(other.size) { fill(data); }
  ~Buffer() { delete[] data; }
  int *data;
  int size;
};

struct Pair {
  Pair(int first, int second);
  Buffer first, second;
};

Pair::Pair(int a, int b) : first(a), second(b) { step(a + b); }

struct Node {
  Node *next;
  int value;
};

int most_derived_first(int x) {
  try {
    return step(x);
  } catch (Derived &derived) {
    return derived.detail;
  } catch (Base &base) {
    return base.code + 1;
  } catch (Other &) {
    return 3;
  }
}

int nested_handlers(int x) {
  try {
    Guard guard{x};
    try {
      step(1);
    } catch (Derived &) {
      step(2);
      return 1;
    }
  } catch (Base &) {
    return 2;
  }
  return 0;
}

int out_parameter(int x) {
  int value = x;
  try {
    fill(&value);
    value += 2;
    fill(&value);
  } catch (...) {
    return value - 1;
  }
  return value;
}

int progress(int x) {
  counter = 1;
  try {
    step(x);
    counter += 2;
    step(counter);
  } catch (int code) {
    return counter + code;
  }
  return counter;
}

void roll_back(int *balance, int *spent, int amount) {
  *balance -= amount;
  *spent += amount;
  try {
    step(*balance);
  } catch (...) {
    *balance += amount;
    throw;
  }
}

int walk(Node *node) {
  Guard sum{0};
  for (; node; node = node->next) sum.value += step(node->value);
  return sum.value;
}

int by_value(int x) {
  try {
    step(x);
  } catch (Base base) {
    return base.code;
  } catch (const char *text) {
    return text ? 1 : 2;
  }
  return 0;
}

int own_throw(int x) {
  try {
    Guard guard{x};
    if (step(x) > 3) throw Derived{{x}, 7};
  } catch (Base &base) {
    return base.code;
  }
  return -1;
}

Buffer copy_of(const Buffer &buffer, int x) {
  Buffer copy(buffer);
  step(x);
  return copy;
}

Pair *make_pair(int x) { return new Pair(x, step(x)); }

int conditional_temporary(bool wanted, int x) { return wanted ? step(Guard{x}.value) : step(0); }

int never_throws(int x) noexcept { return step(x) + step(x + 1); }

int array_of_guards(int x) {
  Guard guards[3] = {{step(x)}, {step(1)}, {step(2)}};
  return step(guards[1].value);
}
