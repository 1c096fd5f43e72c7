template <class Code> struct Guard {
  Code &code;
  ~Guard() noexcept(false) { code(); }
};
