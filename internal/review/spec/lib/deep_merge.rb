# frozen_string_literal: true

# What spec helpers use of the gem deep_merge, which is installed only along with Puppet.
module DeepMerge
  # Changes the target. Arrays are joined, and otherwise the source wins.
  def self.deep_merge!(source, target)
    target.merge!(source) do |_key, old, new|
      next deep_merge!(new, old) if old.is_a?(Hash) && new.is_a?(Hash)
      next old if new.nil?

      old.is_a?(Array) && new.is_a?(Array) ? old | new : new
    end
  end
end

# The gem's methods. Both change the receiver, whose own values win in deep_merge.
class Hash
  def deep_merge!(source)
    DeepMerge.deep_merge!(source, self)
  end

  def deep_merge(source)
    merge!(source) do |_key, old, new|
      next old.deep_merge(new) if old.is_a?(Hash) && new.is_a?(Hash)
      next new unless old

      old.is_a?(Array) && new.is_a?(Array) ? old | new : old
    end
  end
end
