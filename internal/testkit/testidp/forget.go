package testidp

// ForgetRequests empties the log of requests, which a long run cannot keep.
func (p *Provider) ForgetRequests() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = nil
}
