// Ordinary C++ over the standard library, as input for the parser and the verifier.
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual long double area() const = 0;
};
struct Square : virtual Shape {
  float side = 1.5f;
  long double area() const override { return side * side; }
};

thread_local std::string last;
std::atomic<int> calls;

int count(const std::vector<std::string> &words, std::function<void(int)> tell) {
  std::map<std::string, std::shared_ptr<Shape>> shapes;
  int expected = 0;
  calls.compare_exchange_strong(expected, 1);
  for (const auto &word : words) {
    try {
      shapes[word] = std::make_shared<Square>();
      tell(std::stoi(word) + calls++);
    } catch (const std::out_of_range &error) {
      try {
        last = error.what();
      } catch (...) {
        throw std::runtime_error(last + word);
      }
    }
  }
  return shapes.size();
}

float sum(const float *values, const int *weights, int size) {
  int total = 0;
  for (int i = 0; i < size; i++) total += weights[i] * (int)values[i];
  asm volatile("" : "+r"(total));
  return (unsigned __int128)total * size >> 70;
}

int jump(int index) {
  static void *const labels[] = {&&one, &&two};
  goto *labels[index];
one:
  return calls++;
two:
  return 2;
}
