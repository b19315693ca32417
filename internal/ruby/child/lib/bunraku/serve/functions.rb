# frozen_string_literal: true

module Bunraku
  module Serve
    # Function calls and templates.
    module Functions
      @modern = {}

      class << self
        def modern(name, path, args, block)
          function = @modern[path] ||= instantiate(name, path)
          Puppet::Parser::Scope.calling.serving do |scope|
            args.each_with_index { |arg, index| Changes.watch(arg) { scope.ask('mutate_argument', index, arg) } }
            function.call(scope, *args, &block)
          end
        end

        def legacy(name, path, args)
          Puppet::Parser::Functions.load_file(name, path)
          Puppet::Parser::Scope.calling.serving do |scope|
            given = args.map { |arg| Kept.duplicate(arg) || Puppet::Parser::Functions.arguments([arg]).first }
            scope.send("function_#{name}", given)
          end
        end

        def block(index, args)
          Blocks.call(index, args)
        end

        # Ruby has no other way to set a variable by name. The engine has parsed each name, and written any index.
        def globals(values)
          values.each do |names, value|
            TOPLEVEL_BINDING.eval("proc { |v| #{names.join(' = ')} = v } # proc { |v| $one = $same = v }").call(value)
          end
          nil
        end

        def template(path, text, variables)
          require 'puppet/parser/templatewrapper'
          Plugins.adopt(path || '(erb)')
          scope = Puppet::Parser::Scope.calling
          wrapper = -> { Puppet::Parser::TemplateWrapper.new(scope, path, variables) }
          Changes.ignoring { Variables.sharing(scope) { wrapper.call.result(text) } }
        end

        # The line and the text of a template's first syntax error. ERB puts a line before the template's own.
        def syntax(text)
          RubyVM::InstructionSequence.compile(Puppet::Util.create_erb(text).src, 'erb', 'erb', 0)
          nil
        rescue SyntaxError => e
          found = e.message.scrub.match(/erb:(\d+): (.*)/)
          found ? [found[1].to_i, found[2]] : [0, 'syntax error']
        end

        def instantiate(name, path)
          Plugins.adopt(path)
          Plugins.load(path)
          created = Puppet::Functions.created_in(path)
          raise ArgumentError, "The code loaded from #{path} did not call create_function" unless created
          return created.new(Puppet::Parser::Scope.top, Puppet::Pops::Loader::Loader.new) if created.name.casecmp?(name)

          raise ArgumentError, "The code loaded from #{path} produced mis-matched name, " \
                               "expected '#{name}', got #{created.name}"
        end
      end
    end
  end
end
