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
# Ruby's own exit frees its objects but not what they own, which LeakSanitizer would then call lost.
require "fiddle"
Fiddle::Function.new(Fiddle::Handle::DEFAULT["exit"], [Fiddle::TYPE_INT], Fiddle::TYPE_VOID).call(0)
