require 'spec_helper'

describe 'profile::shop' do
  let(:params) { { database_host: 'db01', database_password: sensitive('secret') } }

  it { is_expected.to compile }
  it { is_expected.to contain_file('/srv/shop/shop.conf').with_content(/^page_size = 20$/) }
  it { is_expected.to contain_file('/srv/shop/maintenance.html').that_requires('File[/srv/shop]') }
end
