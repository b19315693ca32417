# frozen_string_literal: true

require_relative 'uses'

# Gives the uses that the child lacks, and each plugin file that it cannot load.
Puppet::Functions.create_function(:gaps) do
  def gaps(folder, uses)
    files, others = uses.partition { |use| use.start_with?('require') }
    (files + others).reject { |use| Uses.present?(use) } + unloadable(folder)
  end

  def unloadable(folder)
    kinds = %w[facter/* puppet/type/* puppet/provider/*/* puppet/functions/**/* puppet/parser/functions/* puppet/reports/*]
    kinds.flat_map { |kind| Dir.glob("#{folder}/*/lib/#{kind}.rb").sort }.map do |path|
      Facter.in_fact { Bunraku::Plugins.load(path) }
      nil
    rescue StandardError, ScriptError => e
      "load #{path.delete_prefix("#{folder}/")}: #{Bunraku::Failure.message(e).lines.first.chomp}"
    end.compact
  end
end
