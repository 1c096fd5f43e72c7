struct Head { u32 tag; };
struct Base { u32 code; };
struct Derived : Head, Base {
  explicit Derived(u32 value) { tag = $HEAD_TAG; code = value; }
};
struct Tracked : Derived {
  explicit Tracked(u32 value) : Derived(value) {}
  Tracked(const Tracked &from) noexcept : Derived(from.code + 1) { see_vi($COPY_SITE, from.code); }
  ~Tracked() { see_vi($DESTROY_SITE, code); }
};
