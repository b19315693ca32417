# frozen_string_literal: true

# As much of MSpec as the core specs need to run in the interpreter. The test
# provides should, should_not and attempt. Whatever is missing declines.

# Group is one describe block.
Group = Struct.new(:title, :befores, :afters)
GROUPS = [] # rubocop:disable Style/MutableConstant
SHARED = {} # rubocop:disable Style/MutableConstant

# Matcher is an argument of should.
class Matcher
  def initialize(&test)
    @test = test
  end

  def matches?(actual)
    @test.call(actual)
  end
end

# ScratchPad is where a spec records what happened.
module ScratchPad
  class << self
    attr_reader :recorded

    def record(value)
      @recorded = value
    end

    def clear
      record(nil)
    end

    def <<(value)
      @recorded << value
    end
  end
end

def describe(title, options = {}, &body)
  return SHARED[title] = body if options[:shared]

  GROUPS << Group.new(title, [], [])
  attempt(&body)
  GROUPS.pop
end

def context(title, &body)
  describe(title, &body)
end

def it_behaves_like(name, method, object = nil)
  describe(name) do
    before do
      @method = method
      @object = object
    end
    it_should_behave_like(name)
  end
end

def it_should_behave_like(name)
  describe(name, &SHARED.fetch(name))
end

def before(_scope = :each, &body)
  GROUPS.last.befores << body
end

def after(_scope = :each, &body)
  GROUPS.last.afters << body
end

def it(title, &body)
  return unless body

  attempt([*GROUPS.map(&:title), title].join(' ')) do
    [*GROUPS.flat_map(&:befores), body, *GROUPS.flat_map(&:afters)].each(&:call)
  end
end

def version_within?(range)
  range = (range..'') if range.is_a?(String)
  from, to = [range.begin, range.end].map { |version| version.split('.').map(&:to_i) }
  ours = [3, 1, 2]
  return false if (ours <=> from).negative?

  to.empty? || (ours.first(to.size) <=> to) < (range.exclude_end? ? 0 : 1)
end

def ruby_version_is(range)
  return version_within?(range) unless block_given?

  yield if version_within?(range)
end

def ruby_bug(_issue, range)
  yield unless version_within?(range.is_a?(String) ? ''..range : range)
end

def this_platform?(names)
  names.any? { |name| name.is_a?(Hash) ? name.values.all?(64) : name == :linux }
end

def platform_is(*names)
  return this_platform?(names) unless block_given?

  yield if this_platform?(names)
end

def platform_is_not(*names)
  return !this_platform?(names) unless block_given?

  yield unless this_platform?(names)
end

def little_endian = yield
def big_endian = nil
def not_supported_on(*) = yield
def suppress_warning = yield
def quarantine! = nil
def bignum_value(plus = 0) = (2**64) + plus
def fixnum_max = (2**62) - 1
def fixnum_min = -(2**62)
def max_long = (2**63) - 1
def min_long = -(2**63)
def nan_value = Float::NAN
def infinity_value = Float::INFINITY
TOLERANCE = 0.00003

def be_nil = Matcher.new(&:nil?)
def be_true = Matcher.new { |actual| actual == true }
def be_false = Matcher.new { |actual| actual == false }
def be_empty = Matcher.new(&:empty?)
def be_nan = Matcher.new(&:nan?)
def eql(expected) = Matcher.new { |actual| actual.eql?(expected) }
def equal(expected) = Matcher.new { |actual| actual.equal?(expected) }
def be_kind_of(expected) = Matcher.new { |actual| actual.is_a?(expected) }
def be_an_instance_of(expected) = Matcher.new { |actual| actual.instance_of?(expected) }
def be_close(expected, within) = Matcher.new { |actual| actual == expected || (actual - expected).abs <= within }

def be_computed_by(method, *extra)
  Matcher.new { |rows| rows.all? { |receiver, *args, expected| receiver.send(method, *args, *extra) == expected } }
end

def raise_error(expected = Exception, message = nil, &_details)
  Matcher.new do |code|
    code.call
    false
  rescue Exception => e # rubocop:disable Lint/RescueException
    e.is_a?(expected) && (message.nil? || message === e.message) # rubocop:disable Style/CaseEquality
  end
end
