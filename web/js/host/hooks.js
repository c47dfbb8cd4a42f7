// The frontend has one slot for each callback, which it and other packs may have filled.
export function after(owner, name, callback) {
  const earlier = owner[name];
  owner[name] = function (...values) {
    const result = earlier?.apply(this, values);
    callback(...values);
    return result;
  };
}
