// x64-gnu linux-x64: streams, formats, text and the library's own exceptions.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <typeinfo>
#include <vector>
thread_local std::string greeting = "a text that is too long to be stored in place";
template <class F> void attempt(F f) {
  try { f(); puts("returned"); } catch (std::exception &e) { printf("%s\n", typeid(e).name()); }
}
int main() {
  std::map<std::string, std::shared_ptr<int>> map{{"b", std::make_shared<int>(2)}, {"a", std::make_shared<int>(1)}};
  std::ostringstream out;
  for (auto &[name, value] : map) out << name << '=' << *value << ' ' << *value / 3.0 << ' ';
  std::cout << out.str() << std::to_string(42) << ' ' << greeting.size() << std::endl;
  attempt([&] { map.at("c"); });
  attempt([] { std::stoi("x"); });
  attempt([] { std::stoi("99999999999999999999"); });
  attempt([] { std::function<void()>()(); });
  attempt([] { void *volatile p = operator new(size_t(1) << 60); });
  attempt([] { std::istringstream in("x"); int n; in.exceptions(in.failbit); in >> n; });
  char text[32];
  assert(snprintf(text, 8, "%lld", 1234567890LL) == 10);
  printf("%s %e %.3g %#x %zu %.20Lf %a|%-4s|\n", text, 1e10, 0.000012345, 255, sizeof text, 1.0L / 3, 0.75, "ab");
  fprintf(stdout, "%s\n", strcat(strcpy(text, "one"), " two"));
  fputs("end\n", stdout);
}
