# frozen_string_literal: true

require 'json'

# What a Puppetfile runs in. It notes each call, in the form that evaluate_ruby.go reads.
class Puppetfile
  def initialize(calls)
    @calls = calls
  end

  %w[forge moduledir mod].each do |name|
    define_method(name) do |*args|
      literal = ->(value) { { text: value.to_s, symbol: value.is_a?(Symbol) } }
      options = args.last.is_a?(Hash) ? args.pop : {}
      @calls << { name: name, line: caller_locations(1, 1).first.lineno, args: args.map(&literal),
                  options: options.map { |key, value| { key: key, value: literal.call(value) } } }
    end
  end

  # Ruby's own would quote the calls so far, passwords included, in a message.
  def inspect
    'the Puppetfile'
  end
end

path = ARGV.first.dup.force_encoding('UTF-8')
answer = $stdout.dup
$stdout.reopen($stderr)
begin
  calls = []
  Puppetfile.new(calls).instance_eval(File.read(path, encoding: 'BOM|UTF-8'), path)
  answer.puts JSON.generate(calls: calls)
rescue StandardError, ScriptError => e
  place = /#{Regexp.escape(path)}:(\d+):? ?/
  line = [e.message.scrub, *e.backtrace].join("\n")[place, 1]
  answer.puts JSON.generate(error: "#{e.message.scrub.lines.first.to_s.chomp.sub(place, '')} (#{e.class})", line: line.to_i)
end
