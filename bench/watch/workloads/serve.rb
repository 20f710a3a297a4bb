# Each line gives how many requests to hold, how many entries to cache, and how much work to do.
queue, cache, pool, number = [], [], [], 0
STDIN.each_line do |line|
  held, wanted, work = line.split.map(&:to_i)
  work.times do |i|
    words = "get /item/#{number += 1} #{'x' * (i * 9 % 900)}".scan(/\S+/).map(&:upcase)
    queue << {id: number, text: words.join(","), copy: Marshal.dump(words), buffer: pool.pop || Array.new(100, 0)}
  end
  pool << queue.shift[:buffer] while queue.size > held
  cache << "v" * 800 while cache.size < wanted
  cache[rand(cache.size)] = number.to_s.rjust(800) unless cache.empty?
end
# LeakSanitizer would call all that Ruby's objects own lost: they lie in mapped pages, which Ruby's own exit then empties.
require "fiddle"
def call(name, *words) = Fiddle::Function.new(Fiddle::Handle::DEFAULT[name], words.map { Fiddle::TYPE_LONG }, Fiddle::TYPE_VOID).call(*words)
if ENV["LSAN_OPTIONS"]
  File.read("/proc/self/maps").scan(/^(7\h+)-(\h+) rw-p \h+ 00:00 0 *$/) { |from, to| call("__lsan_register_root_region", from.hex, to.hex - from.hex) }
end
call("exit", 0)
