// Ordinary code over the standard library: ownership, containers, locks and error translation.
#include <deque>
#include <exception>
#include <list>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

void log_line(const char *text);
int fetch(int key);
double measure(int key);
void publish(const std::string &topic, int value);

struct Mutex {
  void lock();
  void unlock() noexcept;
};

struct Lock {
  explicit Lock(Mutex &mutex) : mutex(mutex) { mutex.lock(); }
  ~Lock() { mutex.unlock(); }
  Mutex &mutex;
};

struct Timeout : std::runtime_error {
  Timeout(const std::string &what, int after) : std::runtime_error(what), after(after) {}
  int after;
};

struct Shape {
  virtual ~Shape();
  virtual float area() const = 0;
};

struct Account {
  Account(std::string owner, long balance);
  std::string owner;
  std::vector<long> history;
  long balance;
};

Account::Account(std::string name, long start)
    : owner(std::move(name)), history(1, start), balance(start) {
  publish(owner, 0);
}

void transfer(Mutex &mutex, Account &from, Account &to, long amount) {
  Lock lock(mutex);
  if (from.balance < amount) throw std::domain_error("overdrawn: " + from.owner);
  from.balance -= amount;
  try {
    to.history.push_back(amount);
  } catch (...) {
    from.balance += amount;
    throw;
  }
  to.balance += amount;
}

int retry(int key, int attempts) {
  for (int left = attempts;; --left) {
    try {
      return fetch(key);
    } catch (const Timeout &timeout) {
      if (left == 0 || timeout.after > 100) throw;
    } catch (const std::exception &error) {
      log_line(error.what());
      return -1;
    }
  }
}

int translate(int key) {
  try {
    return fetch(key);
  } catch (int code) {
    throw Timeout("fetch", code);
  }
}

std::exception_ptr capture(int key) {
  try {
    fetch(key);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

int cached(std::unordered_map<int, int> &cache, Mutex &mutex, int key) {
  Lock lock(mutex);
  auto found = cache.find(key);
  return found != cache.end() ? found->second : cache[key] = fetch(key);
}

float total_area(std::unique_ptr<Shape> first, const Shape &second) {
  std::string label = "area";
  float area = first->area() + second.area();
  publish(label, static_cast<int>(area));
  return area;
}

double mean(Mutex &mutex, int first, int second) {
  Lock lock(mutex);
  return (measure(first) + measure(second)) / 2;
}

void enqueue(std::deque<std::string> &queue, const char *text) { queue.push_back(text); }

std::list<int> both(int key) {
  std::list<int> values;
  values.push_back(fetch(key));
  values.push_front(fetch(key + 1));
  return values;
}

bool remember(std::set<std::string> &seen, const char *name) { return seen.insert(name).second; }

int number(const std::variant<int, std::string> &value) {
  try {
    return std::get<int>(value);
  } catch (const std::bad_variant_access &) {
    return static_cast<int>(std::get<std::string>(value).size());
  }
}

const std::string &greeting() {
  static const std::string text = std::string("hello ") + std::to_string(fetch(0));
  return text;
}

std::pair<std::string, std::string> split(const std::string &text, std::size_t at) {
  return {text.substr(0, at), text.substr(at)};
}
